"""The logs through which the work speaks. The command line shows all but the notes."""

import logging
from contextlib import AbstractContextManager

from ordcore.core import progress
from ordcore.core.terminal import printable

# What was read. The results hold it too.
READ = logging.getLogger("ordcore.read")
PROGRESS = logging.getLogger("ordcore.progress")
WRITTEN = logging.getLogger("ordcore.written")
# What was left out or assumed in reading. These are warnings, so Python shows them by default.
NOTES = logging.getLogger("ordcore.notes")


def _as_one_line(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), ()
    return True


# A message of READ has several lines, which its writer makes printable.
for _log in (PROGRESS, WRITTEN, NOTES):
    _log.addFilter(_as_one_line)


def announced(title: str, total: int | None = None) -> AbstractContextManager[progress.Stage]:
    """A stage that is logged as it starts, however quick it is."""
    PROGRESS.info(title)
    return progress.stage(title, total)
