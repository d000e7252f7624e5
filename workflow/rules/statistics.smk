# Score the stored predictions of a study's folds. So another measure needs no new fit.
rule measure:
    input:
        recipe="<results>/work/recipes/measure/{study}.json",
        fits=lambda w: fit_files(w.study),
    output:
        scores="<results>/work/scores/{study}.json",
        record="<results>/work/records/measure/{study}.json",
    log:
        "<results>/work/logs/measure/{study}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.measure", "--fits {input.fits:q} --out {output.scores:q}")


# Gather every fold's scores in one table.
rule scores:
    input:
        recipe="<results>/work/recipes/scores.json",
        scores=expand("<results>/work/scores/{study}.json", study=list(PLAN.studies)),
    output:
        scores=report("<results>/scores.csv", category="Scores"),
        record="<results>/work/records/scores.json",
    log:
        "<results>/work/logs/scores.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.scores", "--scores {input.scores:q} --out {output.scores:q}")


# Average a study's scores, and test the differences.
rule statistics:
    input:
        recipe="<results>/work/recipes/statistics/{study}.json",
        scores="<results>/work/scores/{study}.json",
        data=lambda w: data_files(w.study),
        splits=lambda w: split_files(w.study),
        published=lambda w: expand("<results>/work/raw/{file}", file=PLAN.studies[w.study].published),
    output:
        summary="<results>/work/statistics/{study}.json",
        record="<results>/work/records/statistics/{study}.json",
    log:
        "<results>/work/logs/statistics/{study}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        "summaries"
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.pipeline.steps.statistics",
            "--scores {input.scores:q} --data {input.data:q} --splits {input.splits:q}",
            "--published {input.published:q} --out {output.summary:q}",
        )
