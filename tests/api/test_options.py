"""An option is declared once, for the command line and for Python."""

from inspect import signature

import pytest
import typer

import ordcore
from ordcore.api.models import Model
from ordcore.cli.main import app

READING = "id group vote_columns sided drop_rater sheet encoding"
FITTING = f"""{READING} items label order comparisons grades text encoder images image_encoder
    features ignore numeric categorical out"""
# As the docs of the releases show them.
RELEASED = {
    "grade": f"{FITTING} privileged method save_model report raters graders",
    "suggest": f"{FITTING} spend label_cost comparison_cost labels raters question",
    "budget": f"{FITTING} spend label_cost comparison_cost method report",
    "rank": f"{READING} votes items out raters report",
    "predict": "items encoder image_encoder features sheet encoding out",
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_command_and_its_function_take_the_same_options(name):
    function = Model.predict if name == "predict" else getattr(ordcore, name)
    keywords = set(signature(function).parameters) - {"self"}
    options = {each.name for each in typer.main.get_command(app).commands[name].params}
    assert keywords == options - {"model"} >= set(RELEASED[name].split())


def test_another_commands_keyword_is_refused(votes):
    with pytest.raises(TypeError, match=r"rank\(\) got an unexpected keyword argument 'ignore'"):
        ordcore.rank(votes, ignore="notes")
