"""The seam through which a recorder watches loops without the core importing it."""

from types import CodeType
from typing import Protocol

from steadyframe.core.clock import Clock


class Observed(Protocol):
    """What a recorder needs of a loop."""

    _clock: Clock
    _index: int
    _vsync: bool
    _made_in: CodeType
    _stop_error: type[Exception]

    def stop(self) -> None: ...


class Observer(Protocol):
    def frame_started(self, loop: Observed, now: int, late: int, period: float) -> None:
        """Called on the deadline, so it must be quick. `period` is 0 when uncapped."""

    def work_ended(self, loop: Observed, now: int, measured: bool) -> None:
        """Called when the loop turns idle. `measured` is False if work goes on unseen."""

    def gap_excused(self, loop: Observed, start: int, end: int) -> None:
        """The time from `start` to `end` was spent inside `Loop.loading()`."""


current: Observer | None = None
