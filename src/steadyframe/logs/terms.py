"""What the readers share with the analysis. Needs no third-party library."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

# What a frame time runs between. On one trace they give different figures.
IntervalKind = Literal["frame starts", "presents", "CPU starts", "unstated events"]
# What a reader gives back: fields of `FrameLog`, by name.
Fields = dict[str, Any]
MS_PER_UNIT = {"s": 1000.0, "ms": 1.0, "us": 1e-3, "ns": 1e-6}


class LogError(Exception):
    """Input that cannot be used. The message names the cause."""


class Choices(NamedTuple):
    process: str | None
    swap_chain: str | None
    column: str | None
    unit: str | None


class Doubt(NamedTuple):
    """Why a log's rows may not be every whole frame, so that a verdict would be a guess."""

    reason: str
    sound_figures: tuple[str, ...] = ()
    gaps: Sequence[int] = ()
    """If that is all the trouble: the rows before which time is missing."""
