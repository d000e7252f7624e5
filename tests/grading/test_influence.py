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
    assert [row[0] for row in weeded[:10]] == [row[0] for row in whole[:10]]
    np.testing.assert_allclose([row[1] for row in weeded[:10]], [row[1] for row in whole[:10]])
