"""`Fusion` and its stages. `fitter.py` fits them in turn, and docs/fusion.md explains them."""
