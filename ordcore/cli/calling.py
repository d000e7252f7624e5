"""Call the Python interface with a command's options, and show what it says."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from ordcore.core.terminal import show
from ordcore.inputs.options import Form, Options

MAX_WARNINGS = 10


def call(function: Callable[..., Any], given: Mapping[str, Any]) -> None:
    keywords = dict(given)
    for each in fields(Options):  # Such an option may be repeated, as well as have commas.
        if each.metadata.get("form") in (Form.COMMA_LIST, Form.PAIRS) and given.get(each.name):
            keywords[each.name] = ",".join(given[each.name])
    with _messages_shown() as printer:
        result = function(**keywords)
    show(*result.summary.split("\n"), *printer.written)


class _Printer(logging.Handler):
    """Notes are left out, since what was read includes them."""

    def __init__(self) -> None:
        super().__init__()
        self.written: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "ordcore.read":
            show(*record.getMessage().split("\n"), "")
        elif record.name == "ordcore.progress":
            show(f"{record.getMessage()} ...", stderr=True)
        elif record.name == "ordcore.written":
            self.written.append(record.getMessage())


@contextmanager
def _messages_shown() -> Iterator[_Printer]:
    """Each warning once, without source lines; of hundreds of fits, the first few."""
    log, printer = logging.getLogger("ordcore"), _Printer()
    log.setLevel(logging.INFO)
    log.addHandler(printer)
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield printer
    finally:
        log.removeHandler(printer)
        log.setLevel(logging.NOTSET)
    for message in list(dict.fromkeys(str(warning.message) for warning in caught))[:MAX_WARNINGS]:
        show(f"Warning: {message}", stderr=True)
