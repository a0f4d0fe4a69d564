"""Which hitches came or went. A rare one hardly moves a mean, so they are judged apart.

Each cause is judged by itself, so that a stray hitch cannot hide the one that was fixed.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain
from statistics import fmean, median
from typing import Literal, NamedTuple

from steadyframe.analysis.blame import Cause, slow_frames
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.uncertainty import RUNS_FOR_RUN_NOISE
from steadyframe.core.stats import typical_around

HitchVerdict = Literal["better", "worse", "no-clear-change"]
Key = tuple[str, str | None]

# Every run of one side must lose this many times as much as any run of the other, and this much
# more, before a cause has changed.
CLEAR_RATIO, CLEAR_MS = 2.0, 25.0
# A run counts up to this many times the length of the shortest, which never met what came later.
LONGEST_STRETCH = 1.5
# A busy machine can stretch any code this many times, or hold it up this long. In a run or two,
# only what is beyond both is evidence.
MACHINE_RATIO, MACHINE_MS = 3.0, 15.0
# Of no known cause, it also takes this many standard deviations: nine equal hitches against none.
SIGMAS = 3.0
UNKNOWN = Cause("unknown")


class HitchChange(NamedTuple):
    """One cause's hitches in a mean run. Their time is what they took beyond a typical frame."""

    cause: Cause
    before: float
    after: float
    before_ms: float
    after_ms: float


class Hitches(NamedTuple):
    """The game's hitches in a mean run. Those that the machine caused are left out."""

    verdict: HitchVerdict
    before: float
    after: float
    before_ms: float
    after_ms: float
    changes: list[HitchChange]
    """The causes that clearly changed, the largest change first."""
    first_s: float | None = None
    """How much of each run was judged, where their lengths were far apart."""


class _Loss(NamedTuple):
    ms: float
    is_beyond_machine: bool


class _Run(NamedTuple):
    losses: dict[Key, list[_Loss]]
    scale: float
    """Brings the run to the length of the shortest."""
    masked_ms: float
    """What the machine did not explain of its own hitches. Any cause may be hiding there."""

    def of(self, key: Key | None) -> list[_Loss]:
        """The hitches of one cause, or of all."""
        return self.losses.get(key, []) if key else list(chain(*self.losses.values()))

    def scaled_ms(self, key: Key | None) -> float:
        return self.scale * sum(loss.ms for loss in self.of(key))


def compare_hitches(before: Sequence[FrameLog], after: Sequence[FrameLog]) -> Hitches:
    lengths = [log.stats().duration_s for log in (*before, *after)]
    shortest, first_s = min(lengths), LONGEST_STRETCH * min(lengths)
    causes: dict[Key, Cause] = {}

    def tally(log: FrameLog) -> _Run:
        losses, masked_ms = defaultdict(list), 0.0
        for cause, loss in _losses(log, first_s):
            if not cause.is_the_machines:
                causes.setdefault(_key(cause), cause)
                losses[_key(cause)].append(loss)
            elif loss.ms - cause.ms >= MACHINE_MS:
                masked_ms += loss.ms - cause.ms
        return _Run(losses, shortest / min(first_s, log.stats().duration_s), masked_ms)

    old, new = [tally(log) for log in before], [tally(log) for log in after]

    def means(key: Key | None) -> tuple[float, float, float, float]:
        counts = [fmean(len(run.of(key)) for run in side) for side in (old, new)]
        times = [fmean(run.scaled_ms(key) / run.scale for run in side) for side in (old, new)]
        return counts[0], counts[1], times[0], times[1]

    def rise_ms(key: Key | None) -> float:
        return median(r.scaled_ms(key) for r in new) - median(r.scaled_ms(key) for r in old)

    changed = [key for key in causes if _loses_more(old, new, key) or _loses_more(new, old, key)]
    changed.sort(key=lambda key: -abs(rise_ms(key)))
    came = sum(max(0, rise_ms(key)) for key in changed)
    went = sum(max(0, -rise_ms(key)) for key in changed)
    # The whole must follow, or else the same hitches have merely been given another name.
    verdict: HitchVerdict = "no-clear-change"
    if went > CLEAR_RATIO * came and rise_ms(None) < -went / CLEAR_RATIO:
        verdict = "better"
    elif came > CLEAR_RATIO * went and rise_ms(None) > came / CLEAR_RATIO:
        verdict = "worse"
    changes = [HitchChange(causes[key], *means(key)) for key in changed]
    return Hitches(verdict, *means(None), changes, first_s if max(lengths) > first_s else None)


def busy_ms(log: FrameLog) -> Sequence[float]:
    """Each frame's time, less its wait for input, which is the player's doing."""
    if log.idle_ms is None:
        return log.frametime_ms
    return log.arithmetic.subtract(log.frametime_ms, log.idle_ms)


def _key(cause: Cause) -> Key:
    # Without the line or the file, which the very change being judged may have moved it from.
    return cause.kind, None if cause.kind == "gc" or cause.site is None else cause.site.function


def _losses(log: FrameLog, first_s: float) -> list[tuple[Cause, _Loss]]:
    end = len(log)
    if log.stats().duration_s > first_s:  # Counted in frames' time, so that a pause uses none.
        end = bisect_left(list(accumulate(log.frametime_ms, initial=0.0)), 1000 * first_s)
    blamed = {frame.at: frame for frame in slow_frames(log)}
    frame_ms = busy_ms(log)
    work_ms = frame_ms if log.work_ms is None else log.work_ms

    def loss(at: int) -> tuple[Cause, _Loss]:
        # Blame also knows the frames that --where left out, which may be all the ordinary ones.
        cause, most = (blamed[at].cause, blamed[at].typical_ms) if blamed else (UNKNOWN, math.inf)
        typical_ms, usual_ms = (min(most, typical_around(ms, at)) for ms in (frame_ms, work_ms))
        ms = frame_ms[at] - typical_ms
        return cause, _Loss(ms, ms >= max(MACHINE_MS, (MACHINE_RATIO - 1) * usual_ms))

    return [loss(at) for at in log.hitches if at < end]


def _loses_more(runs: list[_Run], others: list[_Run], key: Key) -> bool:
    most = max(run.scaled_ms(key) + run.scale * run.masked_ms for run in others)
    if min(len(runs), len(others)) >= RUNS_FOR_RUN_NOISE:
        least = min(run.scaled_ms(key) for run in runs)
        return least >= max(CLEAR_RATIO * most, most + CLEAR_MS)
    evident = [
        [run.scale * loss.ms for loss in run.of(key) if loss.is_beyond_machine] for run in runs
    ]
    least = min(map(sum, evident))
    if least < max(MACHINE_RATIO * most, most + CLEAR_MS):
        return False
    spread = max(math.hypot(*losses) for losses in evident)
    return key != _key(UNKNOWN) or round((least - most) / spread, 6) >= SIGMAS
