rule scores:
    input:
        wiring.inputs("scores"),
    output:
        report("scores.csv", category="Scores"),
    log:
        "work/logs/scores.log",
    params:
        command=wiring.command("scores"),
    resources:
        mem_mb=wiring.memory_mb("scores"),
        runtime=wiring.minutes("scores"),
    group:
        "summaries"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"


rule statistics:
    input:
        wiring.inputs("statistics/{study}"),
    output:
        "work/statistics/{study}.json",
    log:
        "work/logs/statistics/{study}.log",
    params:
        command=wiring.command("statistics/{study}"),
    resources:
        mem_mb=wiring.memory_mb("statistics/{study}"),
        runtime=wiring.minutes("statistics/{study}"),
    group:
        "summaries"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"
