"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import os
import signal
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn, TextIO

import typer

from steadyframe.core.text import printable

if TYPE_CHECKING:
    from rich.console import Console

UNUSABLE = 2


def say(line: str = "", stream: TextIO | None = None, end: str = "\n") -> None:
    """Print one line of plain text, whatever the stream's encoding."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    _write(printable(line).encode(encoding, "backslashreplace").decode(encoding) + end, stream)


def _write(text: str, stream: TextIO | None) -> None:
    try:
        print(text, file=stream, end="", flush=True)
    except OSError as error:
        if stream is not None:
            # Or else Python tries again as it exits, and reports that too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            return  # As under `| head`: the reader has all that it wants.
        if stream is not sys.stderr:
            fail(f"cannot write the output: {error.strerror}")


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def warn(message: str, end: str = "\n") -> None:
    say(f"steadyframe: {message}", sys.stderr, end)


def fail(message: str) -> NoReturn:
    warn(message)
    raise typer.Exit(UNUSABLE)


def print_json(value: object) -> None:
    _write(json.dumps(value, indent=2, allow_nan=False) + "\n", sys.stdout)


def exit_like(status: int) -> NoReturn:
    """End as a child process did. A negative status is the signal that it died of."""
    if status < 0 and sys.platform != "win32":
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Ours would replace the game's dump.
        signal.raise_signal(-status)
    # Windows has statuses up to 2**32, and Python takes them as signed.
    raise typer.Exit(status - 2**32 if status >= 2**31 else status)


def console(*, stderr: bool = False) -> "Console":
    """A Rich console that takes text literally. Rich is slow to import, so ask only when needed."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def missing_extra(what: str, extra: str) -> str:
    return (
        f'{what} needs the "{extra}" extra: in the steadyframe folder, run pip install ".[{extra}]"'
    )
