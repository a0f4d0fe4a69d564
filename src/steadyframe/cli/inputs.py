"""What the commands that read logs share: their options, and turning faults into one line."""

import gc
import inspect
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from steadyframe.analysis import FrameLog, LogError, load
from steadyframe.cli.options import LoopId, zero_or_more
from steadyframe.cli.output import fail, missing_extra, warn

ANALYSIS_LIBRARIES = {"jinja2", "markupsafe", "numpy", "plotly", "polars"}
# Seconds of reading before progress is worth showing.
PATIENCE = 0.75

LogFile = Annotated[
    Path, typer.Argument(help="A .frames capture or a frame-time log.", show_default=False)
]


def _option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Choosing frames", **settings)


class _Options(NamedTuple):
    """The options that choose frames. Each is an argument of `load`."""

    start_s: Annotated[
        float | None,
        _option("--from", "--skip", callback=zero_or_more, help="Seconds of warm-up to leave out."),
    ] = None
    end_s: Annotated[
        float | None, _option("--to", callback=zero_or_more, help="The second to stop at.")
    ] = None
    where: Annotated[
        str | None, _option(metavar="FUNCTION", help="Only the stretches in which it ran.")
    ] = None
    process: Annotated[str | None, _option(metavar="NAME_OR_PID", help="Which process.")] = None
    swap_chain: Annotated[str | None, _option(help="Which of its swap chains.")] = None
    loop: LoopId = None
    column: Annotated[str | None, _option(help="The column of a plain CSV to read.")] = None
    unit: Annotated[str | None, _option(help="That column's unit: s, ms, us or ns.")] = None


class Reading(_Options):
    @cached_property
    def picks(self) -> list[str]:
        """Said last, since a command may yet refuse to go on, for the very same cause."""
        return []

    def load(self, path: Path) -> FrameLog:
        with _progress(path) as progress:
            log = load(path, progress=progress, **self._asdict())
        for warning in log.warnings:
            is_doubt = log.doubt and warning == log.doubt.reason
            (self.picks.append if is_doubt else warn)(f"{path}: {warning}")
        return log

    def load_and_name(self, paths: Sequence[Path]) -> list[FrameLog]:
        """For commands whose own output does not say which process was taken."""
        logs = [self.load(path) for path in paths]
        for log in logs:
            if log.others:
                self.picks.append(f"{log.path}: using {log.subject}; `stats` lists the others")
        return logs


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the command's `reading` parameter into the options of `Reading`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = Reading(*(arguments.pop(name) for name in Reading._fields))
        collecting = gc.isenabled()
        gc.disable()  # These commands are brief, and a large capture is millions of objects.
        try:
            command(reading=reading, **arguments)
        except LogError as error:
            reading.picks.clear()
            fail(str(error))
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in ANALYSIS_LIBRARIES:
                raise
            fail(missing_extra("this", "analysis"))
        finally:
            if collecting:
                gc.enable()
            for pick in reading.picks:
                warn(pick)

    parameters = {**inspect.signature(command).parameters, **inspect.signature(Reading).parameters}
    del parameters["reading"]
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


@contextmanager
def _progress(path: Path) -> Iterator[Callable[[float], None]]:
    began, shown = time.monotonic(), -1
    on_terminal = sys.stderr.isatty()
    step = 1 if on_terminal else 25

    def show(share: float) -> None:
        nonlocal shown
        percent = int(100 * share) // step * step
        if percent > shown and time.monotonic() - began > PATIENCE:
            shown = percent
            warn(f"reading {path.name}: {percent}%", end="\r" if on_terminal else "\n")

    try:
        yield show
    finally:
        if on_terminal and shown >= 0:
            print(file=sys.stderr)
