"""The `ordcore` command. Each subcommand imports what it needs, so that --help is quick."""

import atexit
import gc
import io
import sys
from functools import partial
from typing import Annotated

import typer

from ordcore import __version__
from ordcore.cli import example, items, provenance, run
from ordcore.core.errors import InputError
from ordcore.core.progress_display import showing_stages
from ordcore.core.terminal import printable_warnings, show

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    items.grade,
    items.rank,
    items.predict,
    items.suggest,
    items.budget,
    items.explain,
    example.example,
    run.run,
    run.status,
    provenance.trace,
    provenance.verify,
    provenance.diff,
    provenance.archive,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Learn ordered grades from a few labels plus comparisons or privileged features."""
    if version:
        show(__version__)
        raise typer.Exit


def main() -> None:
    # The libraries make a million lasting objects, which Python would scan again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's text may not fit the terminal's locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with showing_stages(partial(show, stderr=True)), printable_warnings():
            app(prog_name="ordcore")
    except InputError as error:
        show(f"Error: {error}", stderr=True)
        sys.exit(2)
    except OSError as error:  # Such as a full disk.
        where = f" ({error.filename})" if error.filename else ""
        show(f"Error: {error.strerror or error}{where}.", stderr=True)
        sys.exit(1)
