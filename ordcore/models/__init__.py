"""One estimator a file: its objective, and a call to a solver."""
