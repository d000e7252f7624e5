"""Learn ordered grades from a few labels plus pairwise comparisons or privileged features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ordcore import metrics
    from ordcore.comparisons import Comparisons
    from ordcore.models.dmlnn import DMLNN
    from ordcore.models.fusion import Fusion
    from ordcore.models.ldlor import LDLOR
    from ordcore.models.pom import POM
    from ordcore.models.svlor import SVLOR
    from ordcore.models.svorex import SVOREX
    from ordcore.models.svorim import SVORIM
    from ordcore.models.svorim_plus import SVORIMPlus
    from ordcore.tuning import Tuned

__version__ = "0.1.0"
__all__ = [
    "DMLNN",
    "LDLOR",
    "POM",
    "SVLOR",
    "SVOREX",
    "SVORIM",
    "Comparisons",
    "Fusion",
    "SVORIMPlus",
    "Tuned",
    "metrics",
]

# Loaded on first use, so that importing the package is quick.
_HOMES = {
    "Comparisons": "comparisons",
    "DMLNN": "models.dmlnn",
    "Fusion": "models.fusion",
    "LDLOR": "models.ldlor",
    "POM": "models.pom",
    "SVLOR": "models.svlor",
    "SVOREX": "models.svorex",
    "SVORIM": "models.svorim",
    "SVORIMPlus": "models.svorim_plus",
    "Tuned": "tuning",
}


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("ordcore.metrics")
    if name in _HOMES:
        return getattr(import_module(f"ordcore.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ordcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
