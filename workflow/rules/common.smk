# Every job takes a recipe as an input, which holds its parameters and the hashes of its code. The
# recipe is written anew whenever the job must run. Every job leaves a record of what it read and wrote.

import math
import re

ORDCORE_PYTHON = ordcore_snakefile.job_command(workflow)
ORDCORE_USER_FILES = ordcore_snakefile.user_file_inputs(PLAN, workflow)


def step(module, *options, threads=1):
    """The command that runs a module on a rule's files, with that rule's recipe, record and log."""
    bookkeeping = "--recipe {input.recipe:q} --record {output.record:q} > {log:q} 2>&1"
    setting = [f"ORDCORE_JOB_THREADS={threads}"] if threads > 1 else []
    return " ".join([*setting, ORDCORE_PYTHON, module, *options, bookkeeping])


def raw_files(dataset):
    return expand("<results>/work/raw/{file}", file=PLAN.raw_files[dataset])


def encoder_files(names):
    return expand("<results>/work/encoders/{encoder}.json", encoder=names)


def encoded_files(dataset):
    """Only a dataset with an encoder or with pictures has one."""
    return [f"<results>/work/encoded/{dataset}.npz"] if dataset in PLAN.encoders else []


def fit_files(*studies):
    fits = [fit for study in studies for fit in PLAN.studies[study].fits]
    return expand("<results>/work/fits/{fit}.json", fit=fits)


def data_files(study):
    return expand("<results>/work/data/{dataset}.npz", dataset=list(PLAN.studies[study].split_owners))


def split_file(study, dataset):
    """Studies may share a split. It lies under the name of the one that owns it."""
    return f"<results>/work/splits/{PLAN.studies[study].split_owners[dataset]}/{dataset}.npz"


def split_files(study):
    return [split_file(study, dataset) for dataset in PLAN.studies[study].split_owners]


def environment_files(method):
    """Only a method with `conda` or `container` has one."""
    name = PLAN.environments.get(method)
    return [f"<results>/work/environments/{name}.json"] if name else []


def training_group(wildcards):
    """Jobs that should take under a minute share one job on a cluster."""
    job = f"train/{wildcards.study}/{wildcards.dataset}/{wildcards.method}/{wildcards.part}"
    is_small = job in PLAN.jobs and PLAN.jobs[job].seconds < 60
    return "small" if is_small and wildcards.method not in PLAN.resources else None


def job_memory(wildcards, input, attempt):
    """The job's estimated memory, doubled on each retry."""
    return PLAN.estimate(input.recipe).memory_mb << attempt - 1


def job_minutes(wildcards, input, attempt):
    """Ten times the job's estimated time, with time to compile; doubled on each retry."""
    return (5 + math.ceil(PLAN.estimate(input.recipe).seconds / 6)) << attempt - 1


def training_rules():
    """Each rule's name, the pattern of its methods' names, its threads and its resources.

    A resource cannot be left to the default for only some of a rule's jobs. So a method that states
    its own has a rule of its own.
    """
    estimated = {"mem_mb": job_memory, "runtime": job_minutes}
    others = "".join(f"(?!{re.escape(method)}/)" for method in PLAN.resources)
    yield "train", f"{others}[^/]+", 1, estimated
    for number, (method, stated) in enumerate(PLAN.resources.items(), 1):
        resources = estimated | stated
        threads = resources.pop("threads", 1)
        if "runtime" in stated:
            resources["runtime"] = math.ceil(stated["runtime"])
        if "mem" in stated:
            del resources["mem_mb"]
        if threads > 1:  # A cluster's profile may cap `threads`.
            resources.setdefault("cpus_per_task", threads)
        name = re.sub(r"\W", "_", method)
        yield f"train_{number}_{name}", re.escape(method), threads, resources
