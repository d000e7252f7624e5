"""Keep a user's words as text in the terminal.

An id or a name may hold an escape code, which a terminal obeys, or a line break, which makes what
follows look like a line of ours. So each line is made printable before it is joined to others.
"""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# The C0 and C1 controls, Unicode's line breaks, the codes that reorder text, and the surrogates
# that stand for stray bytes in a file's name.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""One line, with each control character written as in Python, such as \x1b or \n."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def printable_lines(lines: Iterable[str]) -> str:
    """A line may begin with line breaks, which leave a gap above it."""
    parts = ((line, line.lstrip("\n")) for line in lines)
    return "\n".join(line.removesuffix(words) + printable(words) for line, words in parts)


def show(*lines: str, stderr: bool = False) -> None:
    """The commands print through this alone."""
    print(printable_lines(lines), file=sys.stderr if stderr else sys.stdout, flush=True)


@contextmanager
def printable_warnings() -> Iterator[None]:
    """As `warnings.catch_warnings`, and each warning that Python shows is printable."""
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show_warning(message: Warning | str, *others: Any, **named: Any) -> None:
            text = printable(str(message))
            usual(message if text == str(message) else text, *others, **named)

        warnings.showwarning = show_warning
        yield
