"""`Fusion` and its stages. `training.py` fits them in turn, and docs/fusion.md explains them."""

from ordcore.models.fusion.estimator import Fusion

__all__ = ["Fusion"]
