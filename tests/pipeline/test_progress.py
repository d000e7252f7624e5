"""A job's state is read from our own lines in its log, whatever a method prints between them."""

import pytest

from ordcore.pipeline.layout import FAILED, FINISHED, FOLD_LINE, log_file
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
