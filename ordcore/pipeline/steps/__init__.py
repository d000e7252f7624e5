"""A module for each rule of the workflow. Each has `run(job)`."""
