"""One timed run of one frame limiter, measured from outside it."""

import random
import statistics
from collections.abc import Callable, Iterable
from itertools import pairwise
from time import perf_counter_ns, thread_time_ns
from typing import NamedTuple

from steadyframe.core.clock import MICROSECOND, SECOND, SYSTEM_CLOCK
from steadyframe.core.stats import quantile

WARM_UP_FRAMES = 8


class Result(NamedTuple):
    fps: float
    rate_error_pct: float
    median_error_us: float
    """The distance of an interval from the period."""
    p95_error_us: float
    cpu_pct: float
    """The share of one core that the thread used outside the simulated work."""


class Trial:
    """Stands in for a game: the limiter under test calls `frame()` until it returns False."""

    def __init__(
        self, fps: float, seconds: float, load: tuple[float, float] = (0.1, 0.5), seed: int = 0
    ) -> None:
        self.fps = fps
        shares = random.Random(seed)
        frames = WARM_UP_FRAMES + max(2, round(fps * seconds)) + 1
        self._work = [round(shares.uniform(*load) * SECOND / fps) for _ in range(frames)]
        self._starts: list[int] = []
        self._work_ended_cpu = 0
        self._waiting_cpu: list[int] = []

    def frame(self) -> bool:
        start = perf_counter_ns()
        self._waiting_cpu.append(thread_time_ns() - self._work_ended_cpu)
        SYSTEM_CLOCK.spin_until(start + self._work[len(self._starts)])
        self._starts.append(start)
        self._work_ended_cpu = thread_time_ns()
        return len(self._starts) < len(self._work)

    def result(self) -> Result:
        starts = self._starts[WARM_UP_FRAMES:]
        period = SECOND / self.fps
        errors = sorted(abs(end - start - period) / MICROSECOND for start, end in pairwise(starts))
        elapsed = starts[-1] - starts[0]
        fps = len(errors) * SECOND / elapsed
        return Result(
            fps=fps,
            rate_error_pct=100 * abs(fps / self.fps - 1),
            median_error_us=quantile(errors, 0.5),
            p95_error_us=quantile(errors, 0.95),
            cpu_pct=100 * sum(self._waiting_cpu[WARM_UP_FRAMES + 1 :]) / elapsed,
        )


Contender = Callable[[Trial], None]


def measure(contender: Contender, trial: Trial) -> Result:
    contender(trial)
    return trial.result()


def median_of(results: Iterable[Result]) -> Result:
    return Result(*map(statistics.median, zip(*results, strict=True)))
