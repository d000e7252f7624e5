# On the submitting host, since compute nodes often have no network.
rule download:
    output:
        "work/raw/{file}",
    log:
        "work/logs/download/{file}.log",
    params:
        command=wiring.command("download/{file}"),
    resources:
        mem_mb=wiring.memory_mb("download/{file}"),
        runtime=wiring.minutes("download/{file}"),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"


rule standardize:
    input:
        wiring.inputs("standardize/{dataset}"),
    output:
        "work/data/{dataset}.npz",
    log:
        "work/logs/standardize/{dataset}.log",
    params:
        command=wiring.command("standardize/{dataset}"),
    resources:
        mem_mb=wiring.memory_mb("standardize/{dataset}"),
        runtime=wiring.minutes("standardize/{dataset}"),
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"


rule split:
    input:
        wiring.inputs("split/{study}/{dataset}"),
    output:
        "work/splits/{study}/{dataset}.npz",
    log:
        "work/logs/split/{study}/{dataset}.log",
    params:
        command=wiring.command("split/{study}/{dataset}"),
    resources:
        mem_mb=wiring.memory_mb("split/{study}/{dataset}"),
        runtime=wiring.minutes("split/{study}/{dataset}"),
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"
