"""What a label and a comparison cost."""

import math
from numbers import Real
from typing import NamedTuple

from ordcore.core.errors import InputError


class Prices(NamedTuple):
    label: float
    comparison: float


def checked_prices(label_cost: float | None, comparison_cost: float, spend: float) -> Prices:
    """A label that has no cost gets the price 0."""
    named = {"--comparison-cost": comparison_cost, "--spend": spend}
    named |= {} if label_cost is None else {"--label-cost": label_cost}
    for name, value in named.items():
        if not isinstance(value, Real) or not 0 < value < math.inf:
            raise InputError(f"{name} must be a positive number, not {value!r}.")
    n_questions = spend / min(label_cost or math.inf, comparison_cost)
    if not 1 <= n_questions <= 1e12:
        amount = (
            "neither a label nor a comparison" if n_questions < 1 else "more than 1e12 questions"
        )
        raise InputError(f"--spend {spend:g} buys {amount}.")
    return Prices(label_cost or 0.0, comparison_cost)
