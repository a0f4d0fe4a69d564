"""Counts frames and keeps the recent ones for statistics."""

from collections import deque
from collections.abc import Iterable
from heapq import nlargest
from itertools import islice

from steadyframe.core.checks import positive
from steadyframe.core.clock import MILLISECOND, SECOND, Clock, or_system_clock
from steadyframe.core.stats import NEIGHBOURS, Stats, find_hitches, rate, slowest_percent, summarize

HISTORY = 2000


class FpsMeter:
    """Measures the frame rate of any loop: call `tick()` once a frame.

    `fps` is refreshed every `window` seconds. `stats()` covers the last 2,000 frames.
    """

    def __init__(self, window: float = 1.0, clock: Clock | None = None) -> None:
        self._window = round(positive("window", window) * SECOND)
        self._now_ns = or_system_clock(clock).now_ns
        self._intervals: deque[int] = deque(maxlen=HISTORY)
        # A loop fills these, one entry for each interval.
        self._work: deque[int] = deque(maxlen=HISTORY)
        self._periods: deque[float] = deque(maxlen=HISTORY)
        self._started = False
        self._last_tick = 0
        self._window_end = -(2**63)
        self._count = 0
        self._fps: float | None = None

    def tick(self, now_ns: int | None = None) -> None:
        """Count a frame. The first call starts the clock.

        Pass `now_ns` if you have just read the meter's clock yourself.
        """
        if now_ns is None:
            now_ns = self._now_ns()
        self._intervals.append(now_ns - self._last_tick)
        self._last_tick = now_ns
        self._count += 1
        if now_ns >= self._window_end:
            self._begin_window()

    @property
    def fps(self) -> float:
        """Frames a second over the last whole window, or so far during the first."""
        return self._running_fps() if self._fps is None else self._fps

    @property
    def low_1pct_fps(self) -> float:
        """The same as `stats().low_1pct_fps`, but cheap enough to read in a frame."""
        intervals = list(self._intervals)
        slowest = nlargest(slowest_percent(len(intervals)), intervals)
        return rate(len(slowest), sum(slowest) / MILLISECOND)

    def stats(self) -> Stats:
        """A summary of the recent frames."""
        intervals = _in_ms(self._intervals)
        work, periods = _in_ms(self._work), _in_ms(self._periods)
        frames = min(len(intervals), len(work))  # Unequal if another thread is mid-tick.
        if not frames:
            return summarize(intervals, len(find_hitches(intervals)))
        intervals, work, periods = intervals[-frames:], work[-frames:], periods[-frames:]
        return summarize(intervals, len(find_hitches(intervals, periods)), work, periods)

    def recent(self, frames: int) -> list[tuple[float, bool]]:
        """The last frames, oldest first: each one's milliseconds and whether it was a hitch."""
        intervals, periods = (
            _in_ms(islice(reversed(column), frames + NEIGHBOURS))[::-1]
            for column in (self._intervals, self._periods)
        )
        hitches = set(find_hitches(intervals, periods or None))
        return [(ms, index in hitches) for index, ms in enumerate(intervals)][
            max(0, len(intervals) - frames) :
        ]

    def _postpone(self, gap: int) -> None:
        self._last_tick += gap
        self._window_end += gap

    def _delay_last_tick(self, slip: int) -> None:
        self._last_tick += slip
        if self._intervals:
            self._intervals[-1] += slip

    def _running_fps(self) -> float:
        elapsed = self._last_tick - (self._window_end - self._window)
        return self._count * SECOND / elapsed if elapsed else 0.0

    def _begin_window(self) -> None:
        if self._started:
            self._fps = self._running_fps()
        else:
            self._started = True
            self._intervals.clear()  # The first tick ends no interval.
        self._count = 0
        self._window_end = self._last_tick + self._window


def _in_ms(nanoseconds: Iterable[float]) -> list[float]:
    # The copy is atomic, so a loop on another thread may go on ticking.
    return [value / MILLISECOND for value in list(nanoseconds)]
