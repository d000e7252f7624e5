for study in wiring.studies():

    rule:
        name:
            f"tables_{study}"
        input:
            wiring.inputs(f"tables/{study}"),
        output:
            [report(file, category=study) for file in wiring.outputs(f"tables/{study}")],
        log:
            f"work/logs/tables/{study}.log",
        params:
            command=wiring.command(f"tables/{study}"),
        resources:
            mem_mb=wiring.memory_mb(f"tables/{study}"),
            runtime=wiring.minutes(f"tables/{study}"),
        group:
            "summaries"
        conda:
            "../../envs/environment.yaml"
        shell:
            "{params.command} > {log:q} 2>&1"

    rule:
        name:
            f"figures_{study}"
        input:
            wiring.inputs(f"figures/{study}"),
        output:
            [report(file, category=study) for file in wiring.outputs(f"figures/{study}")],
        log:
            f"work/logs/figures/{study}.log",
        params:
            command=wiring.command(f"figures/{study}"),
        resources:
            mem_mb=wiring.memory_mb(f"figures/{study}"),
            runtime=wiring.minutes(f"figures/{study}"),
        group:
            "summaries"
        conda:
            "../../envs/environment.yaml"
        shell:
            "{params.command} > {log:q} 2>&1"


rule report:
    input:
        wiring.inputs("report"),
    output:
        "report.html",
    log:
        "work/logs/report.log",
    params:
        command=wiring.command("report"),
    resources:
        mem_mb=wiring.memory_mb("report"),
        runtime=wiring.minutes("report"),
    group:
        "summaries"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"


rule provenance:
    input:
        wiring.inputs("provenance"),
    output:
        "provenance.json",
    log:
        "work/logs/provenance.log",
    params:
        command=wiring.command("provenance"),
    resources:
        mem_mb=wiring.memory_mb("provenance"),
        runtime=wiring.minutes("provenance"),
    group:
        "summaries"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"
