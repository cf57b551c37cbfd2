"""The `wayside` command. Each module of `commands` is one subcommand, named after it."""

import functools
import gc
import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from wayside import __version__
from wayside.cli import commands, output
from wayside.cli.help import ByJob, example_of
from wayside.errors import CheckFailed, WaysideError, WaysideWarning
from wayside_sim.files import unwritable


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wayside {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Count road traffic by sound, from a recording or with a battery-powered Pico.

    `wayside COMMAND --help` gives a command's options, and an example.
    """


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _ending_on_a_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    """A reader that has seen enough, as `head` does, is no failure."""

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        try:
            command(**arguments)
        except BrokenPipeError:
            _discard_output()

    return wrapped


def build_app(wanted: str = "") -> typer.Typer:
    """With every command, or for a quicker start with only the one that is `wanted`."""
    app = typer.Typer(
        cls=ByJob,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        app.command(name, epilog=example_of(name))(_ending_on_a_closed_pipe(module.command))
    return app


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    output.note(f"warning: {message}")


def run(arguments: list[str]) -> int:
    """Run one command line. Returns 0 for success, 1 for a failed check, 2 for bad input."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", WaysideWarning)
        warnings.showwarning = _show_warning
        try:
            build_app(*arguments[:1])(arguments, prog_name="wayside")
        except SystemExit as stop:
            return int(stop.code or 0)
        except CheckFailed as failure:
            output.note(f"failed: {failure}")
            return 1
        except WaysideError as error:
            output.note(f"error: {error}")
            return 2
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            output.note(f"error: {place}{error.strerror or error}. Check the path and the disk.")
            return 2
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Redirected output is UTF-8 everywhere, so that any class name survives on Windows.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # the default has imports and table rows scanned over and over
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError as error:
        _discard_output()
        if not (status or isinstance(error, BrokenPipeError)):
            output.note(f"error: {unwritable('standard output', error)}")
            status = 2
    gc.freeze()  # or leaving would take longer than some commands do
    sys.exit(status)
