"""What the rules run, but for the three in ordcore.report. Each module has `run(job)`."""
