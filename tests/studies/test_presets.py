"""The baselines preset, and the default's simulated set of privileged features."""

import numpy as np
import pytest
from problems import load

from ordcore.core.errors import InputError
from ordcore.pipeline.config.loading import load_config
from ordcore.pipeline.methods import estimators
from ordcore.pipeline.training.task import Task
from ordcore.studies.comparisons import protocol, split
from ordcore.studies.privileged import protocol as privileged
from ordcore.studies.privileged import split as privileged_split
from ordcore.studies.registry import STUDIES

CONFIG = load_config(STUDIES, ["paper", "baselines"])
NAMES = {"seed": 0, "dataset": "D"}


def error_of(result):
    return np.abs(result.arrays["true"] - result.arrays["predicted/mae"]).mean()


# The preset stops its network early.
@pytest.mark.filterwarnings("ignore:NNOP did not converge")
def test_every_baseline_learns_and_all_the_labels_set_the_mark():
    data, section = load("HO5"), CONFIG["comparisons"]
    arrays = split.make_split(data, section | NAMES | {"folds": 2, "label_share": 0.1})
    assert len(section["datasets"]) == 19 and len(section["methods"]) == 18
    errors = {
        name: error_of(
            protocol.fit_fold(
                Task(data, arrays, CONFIG["methods"][name], {"inner_folds": 3}, 0, "D"), 0
            )
        )
        for name in section["methods"][-5:]
    }
    # Always predicting the middle grade gives 1.2.
    assert max(errors.values()) < 1 and min(errors, key=errors.get) == "GB-ALL"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(estimators, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[baselines\]"'):
        estimators.locate(CONFIG["methods"]["KDLOR"])


def test_privileged_features_help_on_the_simulated_set_with_the_default_grid():
    data, trainings = (
        load("simulated_noise"),
        STUDIES["privileged"].jobs(load_config(STUDIES)).trainings,
    )
    arrays = privileged_split.make_split(data, trainings[-1].split.params | NAMES)
    plain, plus = (
        np.mean(
            [
                error_of(privileged.fit_fold(Task(data, arrays, each.entry, {}, 0, "D"), at))
                for at in range(3)
            ]
        )
        for each in trainings[-2:]
    )
    assert data.standardized().shape[1] == 10 and plus < plain - 0.05
