# Tune and fit one method on each fold, and predict. The manifest lists the folds' files. They are not
# outputs, since Snakemake would delete them before a rerun.
rule train:
    input:
        recipe="<results>/work/recipes/train/{study}/{dataset}/{method}/{part}.json",
        data="<results>/work/data/{dataset}.npz",
        split=lambda w: split_file(w.study, w.dataset),
    output:
        manifest="<results>/work/fits/{study}/{dataset}/{method}/{part}.json",
        record="<results>/work/records/train/{study}/{dataset}/{method}/{part}.json",
    log:
        "<results>/work/logs/train/{study}/{dataset}/{method}/{part}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        training_group
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.pipeline.steps.train",
            "--data {input.data:q} --splits {input.split:q} --out {output.manifest:q}",
        )
