"""ordcore's studies. Plain `snakemake --cores N` does what `ordcore run` does, from config.yaml.

Use `--configfile FILE` for your own config, and `--config preset=paper out=DIR mirror=DIR` for the
options of those names. docs/snakemake.md shows how to use this workflow as a module.
"""

from ordcore.pipeline.engine import snakefile as ordcore_snakefile
from ordcore.studies.registry import STUDIES as ORDCORE_STUDIES

ORDCORE_CONFIG = ordcore_snakefile.read_config(config, workflow, ORDCORE_STUDIES)

if "out" in ORDCORE_CONFIG:

    pathvars:
        results=ordcore_snakefile.results_path(config, ORDCORE_CONFIG),


# This locks the results folder, and writes there the recipe that each job takes as an input.
PLAN = ordcore_snakefile.load_plan(ORDCORE_CONFIG, workflow, ORDCORE_STUDIES)


rule all:
    input:
        expand("<results>/{file}", file=PLAN.results()),


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/report.smk"
