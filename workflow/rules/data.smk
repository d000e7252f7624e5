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
    params:
        python=ORDCORE_PYTHON,
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.python} ordcore.pipeline.steps.download"
        " --out {output.raw:q}"
        " --recipe {input.recipe:q} --record {output.record:q} > {log:q} 2>&1"


# Encode a dataset as numbers and grades.
rule standardize:
    input:
        recipe="<results>/work/recipes/standardize/{dataset}.json",
        raw=lambda w: expand("<results>/work/raw/{file}", file=PLAN.raw_files[w.dataset]),
    output:
        data="<results>/work/data/{dataset}.npz",
        record="<results>/work/records/standardize/{dataset}.json",
    log:
        "<results>/work/logs/standardize/{dataset}.log",
    params:
        python=ORDCORE_PYTHON,
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.python} ordcore.pipeline.steps.standardize"
        " --raw {input.raw:q} --out {output.data:q}"
        " --recipe {input.recipe:q} --record {output.record:q} > {log:q} 2>&1"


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
    params:
        python=ORDCORE_PYTHON,
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    group:
        "prepare"
    conda:
        "../../envs/environment.yaml"
    shell:
        "{params.python} ordcore.pipeline.steps.split"
        " --data {input.data:q} --out {output.split:q}"
        " --recipe {input.recipe:q} --record {output.record:q} > {log:q} 2>&1"
