"""The seam through which a recorder watches loops without the core importing it."""

from typing import Protocol


class Observer(Protocol):
    def frame_started(self, loop: object, now: int, late: int, period: float, vsync: bool) -> None:
        """Called on the deadline, so it must be quick. `period` is 0 when uncapped."""

    def work_ended(self, loop: object, now: int, measured: bool) -> None:
        """Called when the loop turns idle. `measured` is False if work goes on unseen."""

    def gap_excused(self, loop: object, start: int, end: int) -> None:
        """The time from `start` to `end` was spent inside `Loop.loading()`."""


current: Observer | None = None
