"""One thing to change, and the evidence for it."""

from typing import Literal, NamedTuple

from steadyframe.analysis.findings.hot_spots import HotSpot
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.loops import USUAL_PERIOD_MS
from steadyframe.capture.model import Site, Stack
from steadyframe.core.stats import quantile

Kind = Literal["steady", "spike", "growth", "blocked", "thread", "limiter", "gc", "display"]
Limiter = Literal["ticks", "delay", "restart", "presents"]

# Nobody needs a `Clock` to reach this rate: a cap so high stands for none.
NO_REAL_CAP_MS = 1000 / 250


class Pile(NamedTuple):
    """A collection that kept growing."""

    name: str
    first: int
    last: int


class Finding(NamedTuple):
    kind: Kind
    log: FrameLog
    """The loop that it is in."""
    ms: float
    """What it costs a frame, or each hitch."""
    gain_ms: float
    """What it cost the whole run."""
    site: Site | None = None
    call: str | None = None
    stack: Stack = ()
    calls_per_frame: int | None = None
    hitches: int = 0
    """How many it caused. None if it is in every frame."""
    frame_ms: float = 0.0
    """The length of the frames that it is in."""
    share_of_run: float = 1.0
    """How much of the loop's time it lasted."""
    limiter: Limiter | None = None
    other_sites: tuple[Site, ...] = ()
    """Further lines that make the same call."""
    share_on_line: float = 1.0
    """How much of `ms` is at `site`, and not at those."""
    beneath: HotSpot | None = None
    """The one library call that most of a hitch went to, if other functions make it."""
    calls_beside: frozenset[str] = frozenset()
    """What else the same function was seen calling."""
    is_painting: bool = False
    is_await: bool = False
    from_ms: float = 0.0
    """For growth, the work at first."""
    pile: Pile | None = None
    canvas_items: int = 0
    """How many Tk had to paint, if they were many."""
    unconverted: tuple[str, Site | None] | None = None
    """The call that the image lacks, and where it was loaded."""
    walks_old_objects: bool = False
    """Full collections kept taking as long, and freed next to nothing."""


def budget_ms(log: FrameLog) -> float:
    """How long a frame may take."""
    period = quantile(sorted(log.period_ms or [0]), 0.5)
    source = log.loop and log.loop.source
    if source == "loop" and period:
        return period
    if source == "clock" and period >= NO_REAL_CAP_MS:
        return period
    if source == "timer":
        return max(period, USUAL_PERIOD_MS)
    # A game that sleeps for longer than it works has chosen its own rate.
    work, idle = log.work_ms or log.frametime_ms, log.idle_ms or [0.0] * len(log)
    waits = sorted(a - b - c for a, b, c in zip(log.frametime_ms, work, idle, strict=True))
    return max(USUAL_PERIOD_MS, quantile(waits, 0.5))
