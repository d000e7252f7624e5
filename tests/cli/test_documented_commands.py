"""The manual's pages on a user's own items show what the commands really print."""

import doctest
import shlex
import subprocess

import pytest
from worked_examples import assert_shown, blocks, commands


@pytest.mark.parametrize(
    "page", ["jobs", "grading", "ranking", "votes", "files", "advice", "questions"]
)
def test_a_page(cli, page):
    typed = list(commands(f"{page}.md"))
    assert len(typed) > 1
    for line, shown in typed:
        program, *words = shlex.split(line)
        if program == "ordcore":
            done = cli(words)
            assert "Warning" not in done.err
            assert_shown(shown, done.out)
        else:
            assert_shown(shown, subprocess.check_output([program, *words], text=True))


def test_the_page_on_python(cli):
    example = doctest.DocTestParser().get_doctest(blocks("python.md", "pycon")[0], {}, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 8)
