"""The error for a user's mistake, and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from ordcore.core.terminal import printable


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line shows nothing else."""

    def __str__(self) -> str:
        return printable(super().__str__())


class OffTheScale(InputError):
    """A model predicts grades that do not exist. Tuning must not pass over such a point."""


@contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Begin the message of any `InputError` with what it is about, such as "Dataset wine"."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def unknown_name(kind: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    spellings = {str(each).casefold(): str(each) for each in valid}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0.0)
    if not nearest:
        return InputError(f"Unknown {kind} {name!r}.")
    return InputError(
        f"Unknown {kind} {name!r}. Did you mean {spellings[nearest[0]]!r}? "
        f"Valid: {listing(spellings.values(), 30)}."
    )


def with_stop(text: str) -> str:
    """A sentence that ends in a name, which may have a full stop of its own."""
    return text.removesuffix(".") + "."


def counted(count: Any, one: str, several: str = "") -> str:
    """Such as "1 item has" or "2,000 items have". Without `several`, an s is added."""
    return f"{count:,.10g} {one if count == 1 else several or one + 's'}"


def listing(values: Iterable[object], limit: int = 10) -> str:
    """The first few values, for a message."""
    texts = [str(value) for value in values]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return printable(", ".join(texts[:limit])) + rest
