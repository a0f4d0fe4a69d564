"""Compares two versions of a game that were replayed, many times each, from one tape.

Noise only ever adds time, and both versions do the same in each frame. So each frame counts with
its fastest time, and a version's work is the mean of those.
"""

import math
from collections.abc import Iterable, Sequence
from operator import mul
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from steadyframe.analysis.blame import KINDS
from steadyframe.analysis.comparison import Comparison, Verdict
from steadyframe.analysis.hitch_changes import (
    CLEAR_RATIO,
    HitchChange,
    Hitches,
    HitchVerdict,
    compare_hitches,
)
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.loops import USUAL_PERIOD_MS
from steadyframe.analysis.moves import Move, parts_of_a_frame, stopped_ms, what_moved
from steadyframe.analysis.uncertainty import Estimate
from steadyframe.core.clock import MILLISECOND
from steadyframe.core.stats import find_hitches, quantile, typical_around
from steadyframe.replay.playback import Outcome

SMALLEST_CHANGE_PCT = 2.0
FEWEST_ROUNDS, FEWEST_FRAMES = 5, 10
# When time is up, this many will do if every replay of one version beat the other's by this much.
FEWEST_IF_PLAIN, PLAIN_RATIO = 3, 1.5
RESAMPLES, MOST_STRETCHES = 200, 300
# Rounds end once the interval reaches no further than this either way, or than this share of the
# change's distance from any threshold.
TIGHT, DECISIVE = 0.0075, 0.3

Run = list[float]
"""Milliseconds of work in each frame."""


class PairedHitch(NamedTuple):
    frame: int
    before_ms: float
    after_ms: float


class Bench(NamedTuple):
    comparison: Comparison
    rounds: int
    frames: int
    gone: list[PairedHitch]
    new: list[PairedHitch]


class Rounds:
    def __init__(self, pictures: Sequence[Sequence[int]], played_ms: Sequence[float]) -> None:
        """Each has an item for each of the tape's turns. A turn with pictures ends a frame."""
        self._pictures = pictures
        played = self._by_frame(played_ms)
        # A menu with no clock shows thousands of frames a second, which would drown the level's.
        self._weights = [
            min(1.0, max(typical_around(played, at), 0.001) / USUAL_PERIOD_MS)
            for at in range(len(played))
        ]
        self.before: list[Run] = []
        self.after: list[Run] = []

    def __len__(self) -> int:
        return len(self.before)

    def add(self, before: Outcome, after: Outcome) -> None:
        self.before.append(self._frames(before, after))
        self.after.append(self._frames(after, before))

    def estimate(self) -> Estimate:
        """A bootstrap over the rounds."""
        before, after = (list(map(self._in_stretches, side)) for side in (self.before, self.after))
        random = Random(0)

        def log_ratio(rounds: Sequence[int]) -> float:
            old, new = (sum(_fastest([side[at] for at in rounds])) for side in (before, after))
            return math.log(new / old)

        rounds = range(len(self))
        centre = log_ratio(rounds)
        strays = sorted(
            abs(log_ratio(random.choices(rounds, k=len(self) - 1 or 1)) - centre)
            for _ in range(RESAMPLES)
        )
        old, new = map(self.mean, self.fastest())
        return Estimate(math.log(new / old), quantile(strays, 0.95))

    def mean(self, run: Run) -> float:
        return fmean(run, self._weights[: len(run)])

    @property
    def frames(self) -> int:
        return min(map(len, self.before + self.after), default=0)

    def fastest(self) -> tuple[Run, Run]:
        return _fastest(self.before)[: self.frames], _fastest(self.after)[: self.frames]

    def is_settled(self, thresholds_pct: Sequence[float]) -> bool:
        if len(self) < FEWEST_ROUNDS:
            return False
        change, half_width = self.estimate()
        distance = min(abs(abs(change) - math.log1p(pct / 100)) for pct in thresholds_pct)
        return half_width <= max(TIGHT, DECISIVE * distance)

    def is_plain(self) -> bool:
        """Whether the versions are so far apart that more rounds could only refine the figure."""
        before, after = (sorted(map(self.mean, side)) for side in (self.before, self.after))
        apart = max(before[0] / after[-1], after[0] / before[-1])
        return len(self) >= FEWEST_IF_PLAIN and apart >= PLAIN_RATIO

    def _frames(self, own: Outcome, other: Outcome) -> Run:
        turns = zip(own.work_ns, own.delay_ns, other.delay_ns, strict=False)
        # A pause that both make would only water down the difference.
        work = (max(1, ns + max(0, delay - others)) / MILLISECOND for ns, delay, others in turns)
        return self._by_frame(work)

    def _by_frame(self, turns: Iterable[float]) -> Run:
        """Without the first turn and the last, which start the game and end it."""
        frames, total = [], 0.0
        for pictures, ms in list(zip(self._pictures, turns, strict=False))[1:-1]:
            total += ms
            if pictures:
                frames.append(total)
                total = 0
        return frames

    def _in_stretches(self, run: Run) -> Run:
        """Keeps the bootstrap quick on a long tape."""
        frames = self.frames
        weighed = list(map(mul, run[:frames], self._weights))
        length = math.ceil(frames / MOST_STRETCHES)
        return [sum(weighed[at : at + length]) for at in range(0, frames, length)]

    def first_frame(self) -> int:
        return int(bool(self._pictures[0]))


def judge(
    rounds: Rounds,
    logs: tuple[FrameLog, FrameLog] | None,
    min_change_pct: float = SMALLEST_CHANGE_PCT,
) -> Bench:
    """`logs` are a recorded replay of each version, which name what moved."""
    centre, half_width = rounds.estimate()
    change, low, high = (100 * math.expm1(centre + sign * half_width) for sign in (0, -1, 1))
    matters = abs(change) >= min_change_pct
    verdict: Verdict = "no-clear-change"
    if matters:
        verdict = "faster" if high < 0 else "slower" if low > 0 else verdict
    works = rounds.fastest()
    periods = [median(log.period_ms or [0]) for log in logs] if logs else [0.0, 0.0]
    old, new = ([max(ms, period) for ms in run] for run, period in zip(works, periods, strict=True))
    hitches, gone, came = _hitches(old, new, logs)
    before_ms, after_ms = map(rounds.mean, works)
    parts = _parts(logs, before_ms, after_ms) if logs and verdict != "no-clear-change" else []
    comparison = Comparison(
        verdict=verdict,
        metric="work_ms",
        before_ms=before_ms,
        after_ms=after_ms,
        change_pct=change,
        interval_pct=(low, high),
        method="runs",
        moved=what_moved(parts, max(before_ms, after_ms)),
        hitches=hitches,
        fps=(1000 / rounds.mean(old), 1000 / rounds.mean(new)),
        matters=matters,
    )
    first = rounds.first_frame()
    paired = [
        [PairedHitch(first + at, works[0][at], works[1][at]) for at in s] for s in (gone, came)
    ]
    return Bench(comparison, len(rounds), rounds.frames, paired[0], paired[1])


def _parts(logs: tuple[FrameLog, FrameLog], before_ms: float, after_ms: float) -> list[Move]:
    """The recorded replays give the shares, and the timed ones the whole."""
    parts = parts_of_a_frame(logs[:1], logs[1:])
    old, new = (
        timed_ms / max(fmean(log.work_ms or log.frametime_ms) - stopped, 1e-6)
        for log, stopped, timed_ms in zip(
            logs, stopped_ms(parts), (before_ms, after_ms), strict=True
        )
    )
    return [
        part._replace(before_ms=old * part.before_ms, after_ms=new * part.after_ms)
        for part in parts
        if part.name != KINDS["stopped"]
    ]


def _borne_out(changes: list[HitchChange], gone: int, came: int) -> list[HitchChange]:
    """One recorded replay a side is noisy, so only as many hitches as the timed ones confirm."""
    left, kept = {True: float(gone), False: float(came)}, []
    for change in changes:
        went = change.after_ms < change.before_ms
        if left[went] > 0:
            left[went] -= change.before if went else change.after
            kept.append(change)
    return kept


def _hitches(
    old: Run, new: Run, logs: tuple[FrameLog, FrameLog] | None
) -> tuple[Hitches, list[int], list[int]]:
    """A hitch that is there in a frame's fastest time is the game's, and not the machine's."""
    found = [find_hitches(run) for run in (old, new)]

    def loss(run: Run, at: int) -> float:
        return max(0.0, run[at] - typical_around(run, at))

    def only_in(run: Run, hitches: list[int], other: Run) -> list[int]:
        clear = [at for at in hitches if loss(run, at) > CLEAR_RATIO * loss(other, at)]
        return sorted(clear, key=lambda at: -loss(run, at))

    gone, came = only_in(old, found[0], new), only_in(new, found[1], old)
    gone_ms, came_ms = sum(loss(old, at) for at in gone), sum(loss(new, at) for at in came)
    verdict: HitchVerdict = "no-clear-change"
    if gone_ms > CLEAR_RATIO * came_ms:
        verdict = "better"
    elif came_ms > CLEAR_RATIO * gone_ms:
        verdict = "worse"
    causes = compare_hitches(logs[:1], logs[1:]).changes if logs else []
    causes = _borne_out(causes, len(gone), len(came))
    lost = [sum(loss(run, at) for at in ats) for run, ats in zip((old, new), found, strict=True)]
    return Hitches(verdict, len(found[0]), len(found[1]), lost[0], lost[1], causes), gone, came


def _fastest(runs: Sequence[Run]) -> Run:
    return list(map(min, zip(*runs, strict=False)))
