import numpy as np
import pandas as pd
import pytest
from saving import project_of

from benchmarks import honest_doubt
from ordcore.core.likeness import design_effect
from ordcore.grading.grade.estimates import interval
from ordcore.grading.grade.grade import grade
from ordcore.grading.grade.learner import Learner


def save(table, name):
    table.to_csv(name, index=False)


@pytest.mark.parametrize("method", ["POM-R", "FUSION"])
def test_a_held_out_label_has_no_part_in_its_own_prediction(cli, method):
    options = {"order": "poor,fair,good", "comparisons": "votes.csv", "ignore": "notes"}
    project = project_of("items.csv", "grade", **options)
    train, test = project.labelled[10:], project.labelled[:10]
    before = Learner(project, method, project.votes, None).predict(train, test)
    project.position[test] = (project.position[test] + 1) % 3
    learner = Learner(project, method, project.votes, None)
    learner.fit()  # As `grade` does first.
    np.testing.assert_array_equal(before.probabilities, learner.predict(train, test).probabilities)


def test_the_benchmark_of_intervals_runs():
    [found] = honest_doubt.error_intervals(next(iter(honest_doubt.KINDS)), np.random.default_rng(0))
    assert 0 < found["True MAE"] < 1


def test_tuning_does_not_flatter_the_error_on_pure_noise(tmp_path):
    errors = []
    for seed in range(6):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 20))).add_prefix("x")
        save(noise.assign(grade=np.arange(30) % 2), tmp_path / "noise.csv")
        project = project_of(tmp_path / "noise.csv", "grade")
        errors.append(grade(project, "POM").estimates["POM"].mae)
    assert np.mean(errors) > 0.43


def test_the_interval_covers_the_true_error():
    draws = np.random.default_rng(0).choice([0.0, 1, 2], (2000, 30), p=[0.8, 0.17, 0.03])
    assert 0.92 < np.mean([low <= 0.23 <= high for low, high in map(interval, draws)]) < 0.995


@pytest.mark.parametrize("n_groups", [2, 3, 10])
def test_the_interval_covers_the_true_error_where_groups_differ(n_groups):
    rng, group, held = np.random.default_rng(0), np.arange(60) % n_groups, []
    for _ in range(1000):
        errors = 1.0 * (rng.random(60) < rng.beta(2, 3, n_groups)[group])
        low, high = interval(errors, design_effect(errors, group), n_groups)
        held.append(low <= 0.4 <= high)
    assert np.mean(held) > 0.92
