"""A job's state is read from our own lines in its log, whatever a method prints between them."""

import os

import pytest

from ordcore.core.files import write_json
from ordcore.pipeline import progress as module
from ordcore.pipeline.layout import FAILED, FINISHED, FOLD_LINE, log_file, record_file
from ordcore.pipeline.plan import Estimate, Plan
from ordcore.pipeline.progress import STOPPED, JobProgress, Progress

JOB = "train/comparisons/BS/mine/0"
CHATTER = "Finished.\nFailed: to converge\nMistake: 3%\nFold 9 of 10 is done, after 1.0 s.\n"


@pytest.mark.parametrize(
    ("line", "is_running", "expected"),
    [
        ("", True, JobProgress("running")),
        (FOLD_LINE.format(1, 4, 2.5), True, JobProgress("running", 0.25, 2.5)),
        # A progress bar leaves its line open.
        ("50%|##  " + FOLD_LINE.format(1, 4, 2.5), True, JobProgress("running", 0.25, 2.5)),
        # A process in the background may write before our line has ended.
        (FOLD_LINE.format(1, 4, 2.5) + "loss 0.3", True, JobProgress("running", 0.25, 2.5)),
        (FOLD_LINE.format(1, 4, 2.5)[:18], True, JobProgress("running")),
        (FOLD_LINE.format(1, 4, 2.5), False, JobProgress("failed", cause=STOPPED)),
        (FAILED + "out of cheese", True, JobProgress("failed", cause="out of cheese")),
        (FINISHED, True, JobProgress("waiting")),
    ],
)
def test_a_methods_own_lines_say_nothing_of_its_job(tmp_path, line, is_running, expected):
    jobs = {JOB: Estimate(600, 10)}
    Plan({}, {}, jobs=jobs, to_do=jobs).write(tmp_path)
    (log := tmp_path / log_file(JOB)).parent.mkdir(parents=True)
    log.write_text(f"{CHATTER}{line}\n{CHATTER}")
    assert Progress.of(tmp_path).jobs(is_running) == {JOB: expected}


def test_a_job_is_seen_to_be_done_while_another_thread_is_reading_its_record(tmp_path, monkeypatch):
    jobs = {JOB: Estimate(600, 10)}
    Plan({}, {}, "this", jobs=jobs, to_do=jobs).write(tmp_path)
    progress, meanwhile = Progress.of(tmp_path), []
    write_json(tmp_path / record_file(JOB), {"run": "earlier", "seconds": 1})
    os.utime(tmp_path / record_file(JOB), (1, 1))
    assert progress.unfinished() == [JOB]
    write_json(tmp_path / record_file(JOB), {"run": "this", "seconds": 1})

    def interrupted(*arguments):
        monkeypatch.undo()
        meanwhile.append(progress.unfinished())
        return JobProgress(*arguments)

    monkeypatch.setattr(module, "JobProgress", interrupted)
    assert not progress.unfinished() and meanwhile == [[]]
