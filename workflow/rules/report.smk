# The names of tables and figures differ by study, so each study has rules of its own.
for study_name in PLAN.studies:

    # Write each table as CSV, Markdown and LaTeX.
    rule:
        name:
            f"tables_{study_name}"
        input:
            recipe=f"<results>/work/recipes/tables/{study_name}.json",
            summary=f"<results>/work/statistics/{study_name}.json",
        output:
            tables=[
                report(f"<results>/{file}", category=study_name)
                for file in PLAN.studies[study_name].table_files()
            ],
            record=f"<results>/work/records/tables/{study_name}.json",
        log:
            f"<results>/work/logs/tables/{study_name}.log",
        resources:
            mem_mb=job_memory,
            runtime=job_minutes,
        group:
            "summaries"
        conda:
            "../../envs/environment.yaml"
        shell:
            step(
                "ordcore.report.studies.tables",
                "--summaries {input.summary:q} --out {output.tables:q}",
            )

    if PLAN.studies[study_name].figures:

        # Draw each figure as PNG and PDF, with its caption in LaTeX.
        rule:
            name:
                f"figures_{study_name}"
            input:
                recipe=f"<results>/work/recipes/figures/{study_name}.json",
                summary=f"<results>/work/statistics/{study_name}.json",
            output:
                figures=[
                    report(f"<results>/{file}", category=study_name)
                    for file in PLAN.studies[study_name].figure_files()
                ],
                record=f"<results>/work/records/figures/{study_name}.json",
            log:
                f"<results>/work/logs/figures/{study_name}.log",
            resources:
                mem_mb=job_memory,
                runtime=job_minutes,
            group:
                "summaries"
            conda:
                "../../envs/environment.yaml"
            shell:
                step(
                    "ordcore.report.figures.draw",
                    "--summaries {input.summary:q} --out {output.figures:q}",
                )


# Put all findings, tables and figures on one page. This rule and the next are in no group, as
# Snakemake would go through all their inputs each time that any job ended.
rule report:
    input:
        recipe="<results>/work/recipes/report.json",
        summaries=expand("<results>/work/statistics/{study}.json", study=list(PLAN.studies)),
        figures=[f"<results>/{file}" for file in PLAN.results() if file.endswith(".png")],
        fits=fit_files(*PLAN.studies),
        encoders=encoder_files(PLAN.all_encoders()),
    output:
        page="<results>/report.html",
        record="<results>/work/records/report.json",
    log:
        "<results>/work/logs/report.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.report.studies.page",
            "--summaries {input.summaries:q} --figures {input.figures:q} --fits {input.fits:q}",
            "--encoders {input.encoders:q} --out {output.page:q}",
        )


# Gather the config and every job's record.
rule provenance:
    input:
        recipe="<results>/work/recipes/provenance.json",
        records=[f"<results>/work/records/{job}.json" for job in PLAN.jobs if job != "provenance"],
    output:
        provenance="<results>/provenance.json",
        record="<results>/work/records/provenance.json",
    log:
        "<results>/work/logs/provenance.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.pipeline.steps.provenance",
            "--records {input.records:q} --out {output.provenance:q}",
        )
