"""All that knows of Snakemake: what the Snakefile calls, and how `ordcore run` calls it."""
