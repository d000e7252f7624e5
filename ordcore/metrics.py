"""Measures of ordinal error, and scorers for scikit-learn.

Distances are steps along `order`, or along an ordered Categorical. Without either, numeric grades
are as far apart as their values. Rows whose true grade is blank are left out.

>>> mae(["poor", "good"], ["good", "good"], order=["poor", "fair", "good"])
1.0
"""

from ordcore.evaluation.metrics import METRICS, Metric, c_index, log_loss, mae, mmae, mze, scorer

__all__ = ["c_index", "log_loss", "mae", "mmae", "mze", "scorer"]


def __getattr__(name: str) -> Metric:
    """Any other registered measure."""
    if name not in METRICS:
        raise AttributeError(f"module 'ordcore.metrics' has no attribute {name!r}")
    return METRICS[name]
