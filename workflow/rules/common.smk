# Every job takes a recipe as an input, which holds its parameters and the hashes of its code. The
# recipe is written anew whenever the job must run. Every job leaves a record of what it read and wrote.

import math

ORDCORE_PYTHON = ordcore_snakefile.job_command(workflow)
ORDCORE_USER_FILES = ordcore_snakefile.user_file_inputs(PLAN, workflow)


def step(module, *options):
    """The command that runs a module on a rule's files, with that rule's recipe, record and log."""
    bookkeeping = "--recipe {input.recipe:q} --record {output.record:q} > {log:q} 2>&1"
    return " ".join([ORDCORE_PYTHON, module, *options, bookkeeping])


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


def training_group(wildcards):
    """Jobs that should take under a minute share one job on a cluster."""
    job = f"train/{wildcards.study}/{wildcards.dataset}/{wildcards.method}/{wildcards.part}"
    return "small" if job in PLAN.jobs and PLAN.jobs[job].seconds < 60 else None


def job_memory(wildcards, input, attempt):
    """The job's estimated memory, doubled on each retry."""
    return PLAN.estimate(input.recipe).memory_mb << attempt - 1


def job_minutes(wildcards, input, attempt):
    """Four times the job's estimated time, with time to compile; doubled on each retry."""
    return (5 + math.ceil(PLAN.estimate(input.recipe).seconds / 15)) << attempt - 1
