# Plain `snakemake` reads this, as it lies beside the Snakefile. `ordcore run` passes it on.
keep-going: true
rerun-incomplete: true
# The default scheduler solves an integer programme each time a job ends.
scheduler: greedy
# The workflow locks the results folder itself, with a lock that a killed run does not leave behind.
nolock: true
