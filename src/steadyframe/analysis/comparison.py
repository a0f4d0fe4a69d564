"""Did the change help, or is the difference noise?"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, geometric_mean
from typing import Literal, NamedTuple

from steadyframe.analysis import uncertainty
from steadyframe.analysis.hitch_changes import Hitches, busy_ms, compare_hitches
from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.analysis.moves import Move, parts_of_a_frame, stopped_ms, what_moved
from steadyframe.analysis.scenes import Scenes, different_scenes, is_same_source, pair_loops
from steadyframe.core.checks import non_negative
from steadyframe.core.stats import quantile, rate

Verdict = Literal["faster", "slower", "no-clear-change"]
Outcome = Literal["met", "missed", "unknown"]

# Few and long, because the frames in a block resemble each other and the blocks must not.
BLOCKS = 6
# The share of a run's frames that count as its quick ones.
QUICK_SHARE = 0.1
SMALLEST_CHANGE_PCT = 3.0
# In a capped game, nobody feels a change in work below this share of the frame's budget.
SMALLEST_BUDGET_SHARE = 0.005
# A change in frame rate that is worth a word even where work is what is judged.
NOTABLE_FPS_PCT = 10


class Comparison(NamedTuple):
    verdict: Verdict
    metric: Literal["work_ms", "frame_ms"]
    before_ms: float
    after_ms: float
    change_pct: float
    """Of the time, so faster is negative."""
    interval_pct: tuple[float, float]
    """95%."""
    method: Literal["runs", "blocks"]
    """With "blocks", run-to-run noise was assumed, since there were too few runs to measure it."""
    moved: list[Move]
    hitches: Hitches
    """With a verdict of their own."""
    fps: tuple[float, float]
    """Before and after, leaving out waits for input."""
    matters: bool
    """Whether the change is large enough to care about, noise or not."""
    scenes: Scenes | None = None
    """Evidence that the two sides played different scenes."""
    loops: tuple[str, ...] = ()
    """Which loop was judged, where the game has several. More than one if the runs share none."""
    stopped_pct: tuple[float, float] = (0.0, 0.0)
    """How much of each side's time went to other programs, where the captures say."""
    by_waiting: bool = False
    """Frame time was judged though work is known, because the waits changed the frame rate."""
    unmatched_loop: str | None = None
    """The busiest loop, if some run has too little of it, or none."""
    unlike: bool = False
    """The sides did not play the same part, so no limit counts as met."""
    worse_loops: tuple["Comparison", ...] = ()
    """The game's other loops that got slower, or whose hitches got worse."""

    @property
    def fps_change_pct(self) -> float:
        return 100 * (self.fps[1] / self.fps[0] - 1)

    @property
    def is_within_noise(self) -> bool:
        return self.interval_pct[0] <= 0 <= self.interval_pct[1]

    @property
    def waits_changed(self) -> bool:
        """A wait that came or went changes the frame rate, and work does not show it."""
        frame_rise = 1000 / self.fps[1] - 1000 / self.fps[0]
        return (
            self.metric == "work_ms"
            and abs(self.fps_change_pct) >= NOTABLE_FPS_PCT
            and (self.after_ms - self.before_ms) / frame_rise < 0.5
        )

    def against_limit(self, max_slowdown_pct: float) -> Outcome:
        """Missed if work, frame time or the time lost to hitches clearly rose by more, in any loop.

        Unknown if the measured slowdown is over the limit but may be noise, or if the runs are
        unlike.
        """
        most = 1 + max_slowdown_pct / 100
        hitches, over = self.hitches, self.matters and self.change_pct > max_slowdown_pct
        if (
            (over and self.verdict == "slower")
            or (hitches.verdict == "worse" and hitches.after_ms > most * hitches.before_ms)
            # Waits have none of work's noise.
            or (self.waits_changed and self.fps[0] > most * self.fps[1])
            or any(each.against_limit(max_slowdown_pct) == "missed" for each in self.worse_loops)
        ):
            return "missed"
        return "unknown" if over or self.unlike else "met"


def compare(
    before: Sequence[FrameLog],
    after: Sequence[FrameLog],
    *,
    min_change_pct: float = SMALLEST_CHANGE_PCT,
) -> Comparison:
    """Compare mean work a frame if every log has it, and otherwise mean frame time."""
    non_negative("min_change_pct", min_change_pct)
    _check_comparable(before, after)
    pairing = pair_loops(before, after)
    has_turns = any(log.turns for log in (*before, *after))

    def of_loop(old: Sequence[FrameLog], new: Sequence[FrameLog], among: int) -> Comparison:
        names = dict.fromkeys(log.loop.name for log in (*old, *new) if log.loop and has_turns)
        return _of_one_loop(old, new, min_change_pct, among)._replace(loops=tuple(names))

    busiest, *rest = pairing.sides
    result, others = of_loop(*busiest, 1), [of_loop(*sides, len(rest)) for sides in rest]
    # Where the source changed, a function that only one side ran may just have a new name.
    if is_same_source([*before, *after]):
        unlike = bool(result.scenes or pairing.unmatched)
    else:
        unlike = bool(pairing.unmatched and has_turns)
    worse = [each for each in others if each.verdict == "slower" or each.hitches.verdict == "worse"]
    return result._replace(
        unmatched_loop=pairing.unmatched, unlike=unlike, worse_loops=tuple(worse)
    )


def _of_one_loop(
    before: Sequence[FrameLog], after: Sequence[FrameLog], min_change_pct: float, among: int
) -> Comparison:
    """`among` is how many loops are judged alike."""
    logs = [*before, *after]
    by_work = all(log.work_ms is not None and log.arithmetic.total(log.work_ms) for log in logs)
    result = _judged(before, after, min_change_pct, among, by_work)
    if result.waits_changed and result.verdict != "slower":
        by_frames = _judged(before, after, min_change_pct, among, by_work=False)
        if by_frames.verdict not in ("no-clear-change", result.verdict):
            return by_frames._replace(by_waiting=True)
    return result


def _judged(
    before: Sequence[FrameLog],
    after: Sequence[FrameLog],
    min_change_pct: float,
    among: int,
    by_work: bool,
) -> Comparison:
    logs = [*before, *after]
    by_runs = min(len(before), len(after)) >= uncertainty.RUNS_FOR_RUN_NOISE
    sides = [
        [mean for log in side for mean in _block_means(log, 1 if by_runs else BLOCKS, by_work)]
        for side in (before, after)
    ]
    if by_runs:
        estimate = uncertainty.from_runs(*sides)
    else:
        quick = [[_quick_ms(log, by_work) for log in side] for side in (before, after)]
        estimate = uncertainty.from_blocks(*sides).with_run_noise(*quick)
    before_ms, after_ms = (geometric_mean(side) if by_runs else fmean(side) for side in sides)
    parts = parts_of_a_frame(before, after)
    old_stops, new_stops = stopped_ms(parts)
    stops = old_stops / fmean(sides[0]), new_stops / fmean(sides[1])
    estimate = estimate.as_one_of(among).with_stops(*stops)
    change, low, high = (
        100 * math.expm1(estimate.log_ratio + sign * estimate.half_width) for sign in (0, -1, 1)
    )
    periods = [log.period_ms[len(log) // 2] for log in logs if log.period_ms is not None]
    smallest_ms = SMALLEST_BUDGET_SHARE * min(periods, default=0) if by_work else 0
    verdict: Verdict = "no-clear-change"
    matters = abs(change) >= min_change_pct and abs(after_ms - before_ms) >= smallest_ms
    if matters:
        verdict = "faster" if high < 0 else "slower" if low > 0 else verdict
    return Comparison(
        verdict=verdict,
        metric="work_ms" if by_work else "frame_ms",
        before_ms=before_ms,
        after_ms=after_ms,
        change_pct=change,
        interval_pct=(low, high),
        method="runs" if by_runs else "blocks",
        moved=what_moved(parts, max(before_ms, after_ms)),
        hitches=compare_hitches(before, after),
        fps=(_mean_fps(before), _mean_fps(after)),
        matters=matters,
        stopped_pct=(100 * stops[0], 100 * stops[1]),
        scenes=different_scenes(before, after, parts),
    )


def _check_comparable(before: Sequence[FrameLog], after: Sequence[FrameLog]) -> None:
    if not before or not after:
        raise LogError("give at least one log for before and one for after")
    if not all(isinstance(log, FrameLog) for log in (*before, *after)):
        raise TypeError("before and after must be lists of logs from load()")
    for side in (before, after):
        paths = [log.path.resolve() for log in side]
        if len(set(paths)) < len(paths):
            raise LogError("a file is given twice on one side, which would hide the noise")
        for log in side:
            log.require_every_frame("a comparison")
            log.require_enough_to_judge()
            if not all(turn.arithmetic.total(busy_ms(turn)) for turn in log.every_turn):
                raise LogError(f"{log.path}: its frames took no time, so there is none to compare")
            if log.interval_kind != before[0].interval_kind:
                raise LogError(
                    f"cannot compare different kinds of interval: {before[0].path} measures "
                    f"between {before[0].interval_kind}, {log.path} between {log.interval_kind}"
                )


def _values(log: FrameLog, by_work: bool) -> Sequence[float]:
    return log.work_ms if by_work and log.work_ms is not None else busy_ms(log)


def _quick_ms(log: FrameLog, by_work: bool) -> float:
    return quantile(log.arithmetic.sort(_values(log, by_work)), QUICK_SHARE)


def _block_means(log: FrameLog, blocks: int, by_work: bool) -> list[float]:
    values = _values(log, by_work)
    edges = [len(log) * block // blocks for block in range(blocks + 1)]
    return [log.arithmetic.total(values[a:b]) / (b - a) for a, b in pairwise(edges)]


def _mean_fps(logs: Sequence[FrameLog]) -> float:
    return fmean(rate(len(log), log.arithmetic.total(busy_ms(log))) for log in logs)
