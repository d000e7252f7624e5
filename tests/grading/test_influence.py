import numpy as np
import pandas as pd

import ordcore
from ordcore.grading.grade import influence


def test_weeding_out_columns_keeps_those_that_matter(monkeypatch):
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(200, 60))).add_prefix("x")
    quality = 2 * items["x7"] - items["x31"] + items["x59"]
    grading = ordcore.grade(items.assign(grade=np.digitize(quality, [-1, 1])), "grade")._grading
    weeded = influence.influence_rows(grading)
    monkeypatch.setattr(influence, "FINALISTS", 60)
    whole = influence.influence_rows(grading)
    found = {name: direction for name, _, direction in weeded[:3]}
    assert found == {"x7": "higher", "x31": "lower", "x59": "higher"}
    assert weeded[:10] == whole[:10]


def test_the_rows_order_changes_nothing_and_a_category_has_a_direction():
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"x": rng.normal(size=700), "kind": rng.choice(list("pqr"), 700)})
    quality = items["x"] + items["kind"].map({"p": 0, "q": 1.5, "r": -1.5})
    items["grade"] = pd.Series(np.digitize(quality, [-1, 1])).where(items.index < 80)
    found, shuffled = (
        influence.influence_rows(ordcore.grade(each, "grade")._grading)
        for each in (items, items.sample(frac=1, random_state=1))
    )
    assert found == shuffled
    assert {name: way for name, _, way in found} == {
        "x": "higher",
        "kind": "higher for q, lower for r",
    }
