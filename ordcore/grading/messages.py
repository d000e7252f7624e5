"""The logs through which the work speaks. The command line shows all but the notes."""

import logging

# What was read. The results hold it too.
READ = logging.getLogger("ordcore.read")
PROGRESS = logging.getLogger("ordcore.progress")
WRITTEN = logging.getLogger("ordcore.written")
# What was left out or assumed in reading. These are warnings, so Python shows them by default.
NOTES = logging.getLogger("ordcore.notes")
