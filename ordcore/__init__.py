"""Learn ordered grades from a few labels plus pairwise comparisons or privileged features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ordcore.models.registry import METHODS as _METHODS

if TYPE_CHECKING:  # For editors and type checkers.
    from ordcore import metrics as metrics
    from ordcore.api.advice import budget as budget
    from ordcore.api.advice import suggest as suggest
    from ordcore.api.explaining import explain as explain
    from ordcore.api.grading import grade as grade
    from ordcore.api.models import load as load
    from ordcore.api.ranking import rank as rank
    from ordcore.data.votes import Comparisons as Comparisons
    from ordcore.evaluation.tuned import Tuned as Tuned
    from ordcore.models.bradley_terry import BradleyTerry as BradleyTerry
    from ordcore.models.fusion.estimator import Fusion as Fusion
    from ordcore.models.papers.dmlnn import DMLNN as DMLNN
    from ordcore.models.papers.ldlor import LDLOR as LDLOR
    from ordcore.models.papers.pom import POM as POM
    from ordcore.models.papers.svlor import SVLOR as SVLOR
    from ordcore.models.papers.svorex import SVOREX as SVOREX
    from ordcore.models.papers.svorim import SVORIM as SVORIM
    from ordcore.models.papers.svorim_plus import SVORIMPlus as SVORIMPlus
    from ordcore.studies.results import open_results as open_results

__version__ = "0.1.0"

# The module of each public name. They load on first use, so that importing ordcore is quick.
_MODULES = {method.class_name: method.module for method in _METHODS.values()} | {
    "Comparisons": "ordcore.data.votes",
    "SNAKEFILE": "ordcore.pipeline.workflow_files",
    "Tuned": "ordcore.evaluation.tuned",
    "budget": "ordcore.api.advice",
    "explain": "ordcore.api.explaining",
    "grade": "ordcore.api.grading",
    "load": "ordcore.api.models",
    "rank": "ordcore.api.ranking",
    "suggest": "ordcore.api.advice",
    "open_results": "ordcore.studies.results",
}
__all__ = sorted([*_MODULES, "metrics"])


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("ordcore.metrics")
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'ordcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
