"""Opens any supported file, recognised by its content."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from steadyframe.analysis.log import FrameLog, LogError, NoFrames
from steadyframe.analysis.loops import frames_of
from steadyframe.analysis.where import where_it_ran
from steadyframe.capture.model import CaptureError
from steadyframe.capture.reader import is_capture, read_capture
from steadyframe.logs.terms import MS_PER_UNIT, Choices

# Some fifty million rows of PresentMon.
LARGEST_FILE = 16 << 30
HEAD = 1 << 18


def load(
    path: str | os.PathLike[str],
    *,
    process: str | int | None = None,
    swap_chain: str | None = None,
    loop: int | None = None,
    column: str | None = None,
    unit: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    where: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> FrameLog:
    """Read the game's frames from a capture or a frame-time log. Raises LogError.

    Args:
        process: A name or process id, where a log holds several and the game is not obvious.
        swap_chain: An address, where that process has several.
        loop: Which loop of a capture, if not the main one.
        column: The column of a plain CSV that holds frame times, fps or timestamps.
        unit: That column's unit: "s", "ms", "us" or "ns".
        start_s: Leave out the frames that start before this many seconds.
        end_s: Leave out the frames that start from this many seconds on.
        where: Keep only the stretches in which this function or zone ran.
        progress: Called with the share of the file read so far.
    """
    path = Path(path)
    if unit not in (None, *MS_PER_UNIT):
        raise LogError(f"the unit must be one of {', '.join(MS_PER_UNIT)}, not {unit!r}")
    choices = Choices(None if process is None else str(process), swap_chain, column, unit)
    try:
        log = _read(path, choices, loop, progress or (lambda _share: None))
    except OSError as error:
        raise LogError(f"{path}: {error.strerror}") from error
    except NoFrames:
        raise
    except (CaptureError, LogError) as error:
        raise LogError(f"{path}: {error}") from error
    has_processes = log.loop is None and log.subject is not None
    if (process is not None and not has_processes) or (loop is not None and log.loop is None):
        warning = "it has no such processes or loops to choose from, so all its frames are used"
        log = replace(log, warnings=(*log.warnings, warning))
    if start_s is not None or end_s is not None:
        log = log.between(start_s, end_s)
    if log.doubt:
        log = replace(log, warnings=(*log.warnings, log.doubt.reason))
    return log if where is None else where_it_ran(log, where)


def _read(
    path: Path, choices: Choices, loop: int | None, progress: Callable[[float], None]
) -> FrameLog:
    size = path.stat().st_size
    if not path.is_file():
        raise LogError("not an ordinary file")
    if size > LARGEST_FILE:
        raise LogError(f"larger than the limit of {LARGEST_FILE >> 30} GiB")
    with path.open("rb") as file:
        head = file.read(HEAD)
    if is_capture(head):
        return frames_of(read_capture(path), path, loop)
    # These need the analysis extra.
    from steadyframe.analysis.arrays import POLARS
    from steadyframe.logs import formats

    return FrameLog(path, **formats.read(path, head, choices, progress), arithmetic=POLARS)
