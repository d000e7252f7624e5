# Make a method's conda environment, or fetch its image. On the submitting host, which has a network.
rule environment:
    input:
        recipe="<results>/work/recipes/environment/{environment}.json",
    output:
        contents="<results>/work/environments/{environment}.json",
        record="<results>/work/records/environment/{environment}.json",
    log:
        "<results>/work/logs/environment/{environment}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.environment", "--out {output.contents:q}")


for training_rule, method_pattern, n_threads, method_resources in training_rules():

    # Tune and fit one method on each fold, and predict. The manifest lists the folds' files.
    rule:
        name:
            training_rule
        input:
            recipe="<results>/work/recipes/train/{study}/{dataset}/{method}/{part}.json",
            data="<results>/work/data/{dataset}.npz",
            split=lambda w: split_file(w.study, w.dataset),
            environment=lambda w: environment_files(w.method),
        output:
            manifest="<results>/work/fits/{study}/{dataset}/{method}/{part}.json",
            record="<results>/work/records/train/{study}/{dataset}/{method}/{part}.json",
        log:
            "<results>/work/logs/train/{study}/{dataset}/{method}/{part}.log",
        wildcard_constraints:
            method=method_pattern,
        threads: n_threads
        resources:
            **method_resources,
        group:
            training_group
        conda:
            "../../envs/environment.yaml"
        shell:
            step(
                "ordcore.pipeline.steps.train",
                "--data {input.data:q} --splits {input.split:q}",
                "--environments {input.environment:q} --out {output.manifest:q}",
                threads=n_threads,
            )
