"""Which method to use, and whether it suits the data."""

from ordcore.core.errors import InputError, unknown_name
from ordcore.grading.project import Project
from ordcore.models.registry import METHODS, USE_NO_FEATURES, USE_PRIVILEGED, USE_TIES_AND_SIDES


def choose_method(stated: str | None, has_votes: bool, has_privileged: bool) -> str:
    """The method's name in the registry, if it suits the data."""
    wanted = (stated or "FUSION").strip().upper()
    name = next((each for each in METHODS if each.upper() == wanted), None)
    if name is None:
        raise unknown_name("method", stated, METHODS)
    if has_privileged and name not in USE_PRIVILEGED:
        raise InputError(
            f"{name} would ignore --privileged. Use FUSION or SVORIM+, or leave it out."
        )
    if METHODS[name].privileged and not has_privileged:
        raise InputError(f"{name} learns from privileged columns, so it needs --privileged.")
    if name in USE_NO_FEATURES and not has_votes:
        raise InputError(f"{name} grades items by their votes alone, so it needs --comparisons.")
    if has_votes and not METHODS[name].comparisons:
        other = f"{name}-R" if f"{name}-R" in METHODS else "FUSION"
        raise InputError(f"{name} would ignore the votes. Use {other}, or leave out --comparisons.")
    return name


def require_suitable_data(project: Project, method: str) -> None:
    """Refuse a method that needs features where there are none, or that would misread the votes."""
    votes = project.votes
    if votes is not None and method not in USE_TIES_AND_SIDES:
        for option, column in (
            ("control", votes.controls),
            ("proxy", votes.proxy),
            ("cohort", votes.cohorts),
        ):
            if column is not None:
                raise InputError(f"{method} would ignore --{option}. Use FUSION, or leave it out.")
    if not project.X.shape[1] and method not in ("FUSION", *USE_NO_FEATURES):
        problem = (
            f"{method} needs features, and {project.sheet.name} has none. FUSION and BT can grade "
            "items by their votes alone."
        )
        raise InputError(" ".join([problem, *project.sheet.notes]))
