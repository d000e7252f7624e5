"""`Fusion` and its stages. `fitter.py` fits them in turn, and docs/fusion.md explains them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ordcore.models.fusion.estimator import Fusion

__all__ = ["Fusion"]


def __getattr__(name: str) -> Any:
    """The estimator loads on first use, since only it needs scikit-learn."""
    if name != "Fusion":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ordcore.models.fusion.estimator import Fusion

    return Fusion
