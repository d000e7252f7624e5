"""The built-in methods. One entry makes a method known to configs, `ordcore grade` and Python."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

POWERS = [0.001, 0.01, 0.1, 1, 10, 100, 1000]


@dataclass(frozen=True)
class Method:
    """An estimator, named and not imported so that ordcore starts quickly, and how to use it.

    The fields from `grid` on are the config's keys of the same names.
    """

    # The module under ordcore.models, and the class in it, which becomes `ordcore.<class_name>`.
    file: str
    class_name: str
    grid: dict[str, list[Any]] = field(default_factory=dict)
    comparisons: bool = False
    privileged: bool = False
    probabilities: bool = False
    baseline: str | None = None
    paper_tests: bool = True

    @property
    def module(self) -> str:
        return f"ordcore.models.{self.file}"

    def estimator_class(self) -> Any:
        return getattr(import_module(self.module), self.class_name)

    def config_entry(self) -> dict[str, Any]:
        """The method as a user would write it under `methods`."""
        defaults = vars(Method(self.file, self.class_name))
        stated = {key: value for key, value in vars(self).items() if value != defaults[key]}
        return {"estimator": f"ordcore.{self.class_name}", **stated}


METHODS = {
    "POM": Method("papers.pom", "POM", {"lam": POWERS}),
    "POM-R": Method(
        "papers.pom", "POM", {"lam": POWERS, "alpha": POWERS}, comparisons=True, probabilities=True
    ),
    "SVLOR": Method("papers.svlor", "SVLOR", {"C": POWERS}),
    "SVLOR-R": Method("papers.svlor", "SVLOR", {"C": POWERS, "alpha": POWERS}, comparisons=True),
    "SVOREX": Method("papers.svorex", "SVOREX", {"C": POWERS}),
    "SVOREX-R": Method("papers.svorex", "SVOREX", {"C": POWERS, "alpha": POWERS}, comparisons=True),
    "SVORIM": Method("papers.svorim", "SVORIM", {"C": POWERS}),
    "SVORIM-R": Method("papers.svorim", "SVORIM", {"C": POWERS, "alpha": POWERS}, comparisons=True),
    # Without comparisons, C changes no prediction.
    "LDLOR": Method("papers.ldlor", "LDLOR"),
    "LDLOR-R": Method("papers.ldlor", "LDLOR", {"C": POWERS, "alpha": POWERS}, comparisons=True),
    "DMLNN": Method("papers.dmlnn", "DMLNN"),
    "DMLNN-R": Method("papers.dmlnn", "DMLNN", comparisons=True),
    # Its grid is the privileged study's.
    "SVORIM+": Method("papers.svorim_plus", "SVORIMPlus", privileged=True),
    "FUSION": Method(
        "fusion.estimator",
        "Fusion",
        comparisons=True,
        probabilities=True,
        baseline="POM-R",
        paper_tests=False,
    ),
    "BT": Method("bradley_terry", "BradleyTerry", comparisons=True, paper_tests=False),
}
USE_TIES_AND_SIDES, USE_PROMPTS = ("FUSION", "BT"), ("FUSION",)
USE_PRIVILEGED = ("FUSION", "SVORIM+")
# These know an item by its id and its votes alone.
USE_NO_FEATURES = ("BT",)
