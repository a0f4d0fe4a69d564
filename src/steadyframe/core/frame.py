"""What the game is told about one frame."""

from collections.abc import Iterable
from typing import Any

from steadyframe.core.timestep import FixedTimestep, Step


class Frame:
    """One frame of a `Loop`. Times are seconds. The loop never changes a frame it handed out."""

    # Plain slots: a frozen dataclass would cost more than the rest of a frame together.
    __slots__ = (
        "_step_count",
        "_timestep",
        "alpha",
        "dt",
        "index",
        "late",
        "missed",
        "pumped",
        "raw_dt",
        "time",
    )

    index: int
    """Counts from 0."""
    dt: float
    """Game time since the last frame: capped by `max_dt`, scaled by `speed`, 0 while paused."""
    raw_dt: float
    """Real time since the last frame."""
    time: float
    """The sum of `dt` so far."""
    late: float
    """How long after its deadline this frame started."""
    missed: int
    """Slots given up just before this frame."""
    pumped: tuple[Any, ...]
    """What the pump returned since the last frame, other than None, in order."""
    alpha: float
    """How far game time is past the last fixed step, 0 <= alpha < 1."""
    _step_count: int | None
    _timestep: FixedTimestep | None

    def steps(self, events: Iterable[Any] = ()) -> list[Step]:
        """The simulation steps due in this frame. Call it once a frame.

        `events` go to the next step that runs, in this frame or a later one. While the loop
        is paused they go to one step with a `dt` of 0.
        """
        count = self._step_count
        if count is None:
            raise RuntimeError("frame.steps() was already called for this frame; keep its result")
        self._step_count = None
        if self._timestep is None:
            return [Step(self.dt, tuple(events))]
        return self._timestep.steps(count, events, frozen=not self.dt)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((self.index, self.time))

    def __repr__(self) -> str:
        return f"Frame({', '.join(f'{name}={value!r}' for name, value in self._fields().items())})"

    def _fields(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in Frame.__annotations__ if name[0] != "_"}
