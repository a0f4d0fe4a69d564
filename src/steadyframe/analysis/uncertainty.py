"""95% intervals for the ratio of two means. Ratios are handled as their logarithms."""

import math
from collections.abc import Sequence
from functools import cache
from random import Random
from statistics import NormalDist, fmean, stdev, variance
from typing import NamedTuple

RESAMPLES = 2000
RUNS_FOR_RUN_NOISE = 3
# How far one run's mean strays from the next, as a standard deviation. No look inside a run can
# show it, so it is assumed where runs are few. benchmarks/compare.py measures it.
RUN_NOISE = 0.07
# Other programs can stretch a whole run's mean by about this much more.
BUSY_MACHINE = 1.4


class Estimate(NamedTuple):
    log_ratio: float
    half_width: float

    def with_run_noise(self, before: Sequence[float], after: Sequence[float]) -> "Estimate":
        """Takes the time of each run's quick frames.

        A busy machine leaves some frames alone, so a change that they do not share may be its.
        """
        between = 1.96 * RUN_NOISE * math.sqrt(1 / len(before) + 1 / len(after))
        quick = math.log(max(min(after), 1e-9) / max(min(before), 1e-9))
        unshared = (self.log_ratio - quick) * math.copysign(1, self.log_ratio)
        doubt = min(max(0.0, unshared), abs(self.log_ratio), math.log(BUSY_MACHINE))
        return self._replace(half_width=math.hypot(self.half_width, between) + doubt)

    def with_stops(self, before: float, after: float) -> "Estimate":
        """Takes the share of each side's time in which the system was not running the game."""
        explained = math.log((1 - min(before, 0.99)) / (1 - min(after, 0.99)))
        doubt = abs(explained) if explained * self.log_ratio > 0 else 0.0
        return self._replace(half_width=self.half_width + doubt)

    def as_one_of(self, count: int) -> "Estimate":
        """So that among this many, a false verdict is no likelier than for one (Bonferroni)."""
        normal = NormalDist()
        wider = normal.inv_cdf(0.025 / count) / normal.inv_cdf(0.025)
        return self._replace(half_width=self.half_width * wider)


def from_runs(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """Welch's interval, with one mean for each run."""
    sides = [[math.log(mean) for mean in side] for side in (before, after)]
    spreads = [variance(side) / len(side) for side in sides]
    log_ratio = fmean(sides[1]) - fmean(sides[0])
    if not sum(spreads):
        return Estimate(log_ratio, 0.0)
    shares = [spread / sum(spreads) for spread in spreads]
    freedom = 1 / sum(share**2 / (len(side) - 1) for share, side in zip(shares, sides, strict=True))
    return Estimate(log_ratio, student_t(freedom) * math.sqrt(sum(spreads)))


def from_blocks(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """A bootstrap over the means of blocks of neighbouring frames."""
    random = Random(0)  # The same files always give the same answer.

    def resampled(blocks: Sequence[float]) -> float:
        # One fewer than there are, which corrects the bootstrap's bias in small samples.
        return max(fmean(random.choices(blocks, k=len(blocks) - 1)), 1e-9)

    spread = stdev(math.log(resampled(after) / resampled(before)) for _ in range(RESAMPLES))
    freedom = min(len(before), len(after)) - 1
    return Estimate(math.log(fmean(after) / fmean(before)), student_t(freedom) * spread)


@cache
def student_t(freedom: float) -> float:
    """The t within which 95% of Student's distribution lies."""
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    scale /= math.sqrt(freedom * math.pi)
    t, area, step = 0.0, 0.0, 0.002
    while area < 0.95 / 2:
        area += step * scale * (1 + (t + step / 2) ** 2 / freedom) ** (-(freedom + 1) / 2)
        t += step
    return t
