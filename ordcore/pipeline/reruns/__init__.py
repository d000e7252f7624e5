"""What must run: each job's recipe, whether it is stale, and how Snakemake is told."""
