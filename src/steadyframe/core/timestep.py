"""Turns game time into simulation steps, and hands each event to exactly one of them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from steadyframe.core.clock import SECOND

# How much of a step may be borrowed from the next frame. The larger share applies when frames
# last a whole number of steps, where timing noise would make the count flicker (0, 2, 0, 2).
ALWAYS_BORROW = 0.02
BORROW_WHEN_IN_STEP = 0.25


class Step(NamedTuple):
    """One simulation step."""

    dt: float
    """Seconds of game time to simulate."""
    events: tuple[Any, ...]
    """The events that this step, and no other, handles."""


class FixedTimestep:
    def __init__(self, step_rate: float) -> None:
        self._step_ns = SECOND / step_rate
        self._empty_step = Step(1 / step_rate, ())
        self._carried_steps = 0.0
        self._waiting_events: list[Any] = []

    def advance(self, game_ns: float) -> tuple[int, float]:
        """Add a frame's game time. Returns the steps now due and the share of a step left over."""
        if not game_ns:
            return 0, max(0.0, self._carried_steps)
        frame_steps = game_ns / self._step_ns
        owed = self._carried_steps + frame_steps
        count = max(0, int(owed + ALWAYS_BORROW))
        in_step = abs(frame_steps - (count + 1)) <= BORROW_WHEN_IN_STEP
        if in_step and owed + BORROW_WHEN_IN_STEP >= count + 1:
            count += 1
        self._carried_steps = owed - count
        return count, max(0.0, self._carried_steps)

    def steps(self, count: int, events: Iterable[Any], *, frozen: bool) -> list[Step]:
        self._waiting_events.extend(events)
        steps = [self._empty_step] * count
        if self._waiting_events and (count or frozen):
            steps[:1] = [Step(self._empty_step.dt if count else 0.0, tuple(self._waiting_events))]
            self._waiting_events.clear()
        return steps
