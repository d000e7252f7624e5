import numpy as np
import pytest

from ordcore.core.outliers import are_outliers, ordinary_range

rng = np.random.default_rng(0)


def outliers(values):
    column = np.asarray(values, float)[:, None]
    return np.flatnonzero(are_outliers(column, ordinary_range(column))).tolist()


def test_slips_and_codes_are_found_on_both_sides_and_beside_blanks():
    assert outliers([9999, np.nan, -999, *rng.normal(50, 10, 100)]) == [0, 2]
    assert outliers([*[-999] * 20, *rng.normal(50, 10, 80)]) == list(range(20))
    assert outliers([-999, -999, *np.linspace(600, 1400, 80)]) == [0, 1]


@pytest.mark.parametrize(
    "values",
    [
        rng.lognormal(0, 2, 1000),
        [*[0] * 97, 1000, 1000, 1000],
        [*[0] * 90, 0.01, *rng.uniform(5, 50, 9)],
        [*rng.normal(0, 1, 80), *rng.normal(1000, 1, 20)],
        [*rng.uniform(0, 5, 75), *[100] * 25],
        [1, 2, 3, 9999],
        [5] * 100,
    ],
    ids=[
        "long tail",
        "rare tick",
        "mostly zero",
        "two clusters",
        "a common far value",
        "too few",
        "constant",
    ],
)
def test_ordinary_columns_have_none(values):
    assert not outliers(values)


@pytest.mark.parametrize(
    "values",
    [
        [0.99, 1.99, 2.99, 9.99],
        [0.49, 0.59, 0.79, 9.99],
        [199, 249, 299, 999],
        [1.2, 2.5, 3.1, 9.99],
        [10.0, 20.5, 33.0, 99.9],
    ],
)
def test_a_price_or_a_percentage_of_nines_is_no_code(values):
    assert outliers(np.repeat(values, 25)) == []


@pytest.mark.parametrize(
    ("code", "usual"), [(-99, range(20, 80)), (-9, range(1, 6)), (98, range(1, 6))]
)
def test_a_survey_s_codes_are_found_though_they_are_common(code, usual):
    assert outliers([*[code] * 15, *np.resize(usual, 285)]) == list(range(15))
