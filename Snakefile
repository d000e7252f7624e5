"""Plain `snakemake --cores N` does what `ordcore run` does, from config.yaml.

Use `--configfile FILE` for your own config, and `--config preset=paper out=DIR mirror=DIR` for the
options of those names. ordcore/studies/plan.py turns the config into steps; the rules run them.
"""

from ordcore.studies.wiring import Wiring

wiring = Wiring(workflow, config)


workdir: wiring.out


wildcard_constraints:
    study="[^/]+",
    dataset="[^/]+",
    method="[^/]+",
    part=r"\d+",


rule all:
    input:
        wiring.plan.results(),


include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/report.smk"


onstart:
    wiring.begin()
