# Fetch or copy a file, and check its hash. On the submitting host, as nodes often have no network.
rule download:
    input:
        recipe="<results>/work/recipes/download/{file}.json",
        original=lambda w: ORDCORE_USER_FILES.get(w.file, []),
    output:
        raw="<results>/work/raw/{file}",
        record="<results>/work/records/download/{file}.json",
    log:
        "<results>/work/logs/download/{file}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.download", "--out {output.raw:q}")


# Fetch a pretrained model into Hugging Face's cache, and note its name, revision and fingerprint.
rule fetch_encoder:
    input:
        recipe="<results>/work/recipes/fetch_encoder/{encoder}.json",
    output:
        identity="<results>/work/encoders/{encoder}.json",
        record="<results>/work/records/fetch_encoder/{encoder}.json",
    log:
        "<results>/work/logs/fetch_encoder/{encoder}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.fetch_encoder", "--out {output.identity:q}")


# Turn texts and pictures into vectors, with no network. It is in no group, so it can ask for a GPU.
rule encode:
    input:
        recipe="<results>/work/recipes/encode/{dataset}.json",
        raw=lambda w: raw_files(w.dataset),
        encoders=lambda w: encoder_files(PLAN.encoders[w.dataset]),
    output:
        encoded="<results>/work/encoded/{dataset}.npz",
        record="<results>/work/records/encode/{dataset}.json",
    log:
        "<results>/work/logs/encode/{dataset}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.pipeline.steps.encode",
            "--raw {input.raw:q} --encoders {input.encoders:q} --out {output.encoded:q}",
        )


# Store a dataset as numbers and grades, with the measures of its texts.
rule standardize:
    input:
        recipe="<results>/work/recipes/standardize/{dataset}.json",
        raw=lambda w: raw_files(w.dataset),
        encoded=lambda w: encoded_files(w.dataset),
    output:
        data="<results>/work/data/{dataset}.npz",
        record="<results>/work/records/standardize/{dataset}.json",
    log:
        "<results>/work/logs/standardize/{dataset}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        step(
            "ordcore.pipeline.steps.standardize",
            "--raw {input.raw:q} --data {input.encoded:q} --out {output.data:q}",
        )


# Draw the folds, the rows that keep their labels, and the pairs.
rule split:
    input:
        recipe="<results>/work/recipes/split/{study}/{dataset}.json",
        data="<results>/work/data/{dataset}.npz",
    output:
        split="<results>/work/splits/{study}/{dataset}.npz",
        record="<results>/work/records/split/{study}/{dataset}.json",
    log:
        "<results>/work/logs/split/{study}/{dataset}.log",
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        step("ordcore.pipeline.steps.split", "--data {input.data:q} --out {output.split:q}")
