import io
import sys
import threading
import time

import pytest

from ordcore.core import progress, progress_display
from ordcore.core.progress_display import showing_stages


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def impatient(monkeypatch):
    for name in ("FIRST_BAR", "FIRST_LINE", "NEXT_LINE", "REFRESH"):
        monkeypatch.setattr(progress_display, name, 0.01)


def stall_at_the_third_fold(is_shown):
    with progress.stage("Checking [a].csv"), progress.steps("Folds", range(5)) as folds:
        for fold in folds:
            deadline = time.monotonic() + 30
            while fold == 2 and not is_shown() and time.monotonic() < deadline:
                time.sleep(0.01)


def test_a_slow_stage_writes_lines_to_a_log(impatient):
    lines = []
    with showing_stages(lines.append):
        stall_at_the_third_fold(lambda: sum("2 of 5" in line for line in lines) > 1)
    assert sum(line.startswith("Checking [a].csv: Folds (2 of 5), ") for line in lines) > 1


def test_a_slow_stage_has_a_bar_on_a_terminal(impatient, monkeypatch):
    terminal, lines = Terminal(), []
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with showing_stages(lines.append):
        stall_at_the_third_fold(lambda: "2 of 5" in terminal.getvalue())
    shown = terminal.getvalue()
    assert "Checking [a].csv" in shown and "2 of 5" in shown and not lines
    assert "\x1b[?25h" in shown.rpartition("2 of 5")[2], "the cursor is shown again"
    assert sys.stderr is terminal


def test_a_quick_or_failing_stage_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr(progress_display, "FIRST_LINE", 1000)
    lines, n_threads = [], threading.active_count()
    with showing_stages(lines.append), pytest.raises(KeyError), progress.stage("Reading"):
        raise KeyError
    assert not lines and threading.active_count() <= n_threads
