# The output is a manifest. Snakemake deletes outputs before a rerun, so the folds are not among them.
rule train:
    input:
        wiring.inputs("train/{study}/{dataset}/{method}/{part}"),
    output:
        "work/fits/{study}/{dataset}/{method}/{part}.json",
    log:
        "work/logs/train/{study}/{dataset}/{method}/{part}.log",
    params:
        command=wiring.command("train/{study}/{dataset}/{method}/{part}"),
    resources:
        mem_mb=wiring.memory_mb("train/{study}/{dataset}/{method}/{part}"),
        runtime=wiring.minutes("train/{study}/{dataset}/{method}/{part}"),
    group:
        wiring.group("train/{study}/{dataset}/{method}/{part}")
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.command} > {log:q} 2>&1"
