"""From a config to the plan of a run."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ordcore.errors import InputError, unknown_name
from ordcore.fingerprint import PACKAGE
from ordcore.storage import file_hash
from ordcore.studies.beyond import plan as beyond
from ordcore.studies.comparisons import plan as comparisons
from ordcore.studies.config import Config
from ordcore.studies.environment import git_state
from ordcore.studies.planner import Planner
from ordcore.studies.privileged import plan as privileged
from ordcore.studies.staleness import stale_steps
from ordcore.studies.steps import PROVENANCE_FILE, Plan, Step
from ordcore.studies.worth import plan as worth

STUDIES: dict[str, Callable[[Planner], None]] = {
    "comparisons": comparisons.plan,
    "privileged": privileged.plan,
    **{study: partial(worth.plan, study=study) for study in worth.STUDIES},
    "noise": beyond.plan_noise,
    "active": beyond.plan_active,
    "votes": beyond.plan_votes,
}


def make_plan(config: Config, out: Path, chosen: Sequence[str], config_folder: Path | None) -> Plan:
    """With `chosen`, those studies; and any others in `out` that need no training stay in."""
    for study in chosen:
        if study not in STUDIES:
            raise unknown_name("study", study, STUDIES)
    studies = [
        study
        for study in STUDIES
        if study in (chosen or config["studies"]) or (chosen and _is_trained(config, out, study))
    ]
    planner = Planner(config)
    for study in studies:
        STUDIES[study](planner)

    def outputs(rule: str) -> list[str]:
        return [file for s in planner.steps.values() if s.rule == rule for file in s.outputs]

    fits = {"fits": outputs("train")}
    planner.add(Step("scores", "", "ordcore.studies.scores", fits, ["scores.csv"], {}))
    pictures = [file for file in outputs("figures") if file.endswith(".png")]
    shown = {"summary": outputs("statistics"), "figures": pictures, **fits}
    template = (PACKAGE / "report" / "templates").glob("*")
    params = {"templates": {file.name: file_hash(file) for file in sorted(template)}}
    planner.add(Step("report", "", "ordcore.report.page", shown, ["report.html"], params))
    used = {key: value for key, value in config.items() if key not in ("out", "mirror")}
    plan = Plan(planner.steps, used | {"studies": studies}, git_state(config_folder))
    inputs, params = {"results": plan.results()}, {"config": plan.config}
    planner.add(
        Step("provenance", "", "ordcore.studies.provenance", inputs, [PROVENANCE_FILE], params)
    )
    return plan


def _is_trained(config: Config, out: Path, study: str) -> bool:
    if not (out / "work" / "statistics" / f"{study}.json").exists():
        return False
    planner = Planner(config)
    try:
        STUDIES[study](planner)
    except InputError:
        return False
    return not any(id.startswith("train/") for id in stale_steps(Plan(planner.steps, {}, {}), out))
