"""The frames of one process or loop, whatever file they came from."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steadyframe.capture.model import BAD_ENDINGS, Capture, Ending, LoopCapture
from steadyframe.core.checks import non_negative
from steadyframe.core.stats import PLAIN, Arithmetic, Stats, find_hitches, summarize
from steadyframe.core.text import plural
from steadyframe.logs.terms import Doubt
from steadyframe.logs.terms import IntervalKind as IntervalKind
from steadyframe.logs.terms import LogError as LogError

if TYPE_CHECKING:
    import polars

FEWEST_FRAMES = 30
# The share of rows that may be unreadable before a verdict would be a guess.
MOST_SKIPPED = 0.1
# A loop that runs for under this share of the longest's time does not lead.
BRIEF = 0.25
COLUMNS = ("start_ms", "frametime_ms", "work_ms", "late_ms", "period_ms", "idle_ms")


class NoFrames(LogError):
    """A run that ended badly before it had recorded a frame."""

    def __init__(self, path: Path, capture: Capture, ending: Ending) -> None:
        super().__init__(f"{path}: the run ended badly ({ending.kind}), and has no frames")
        self.capture, self.ending = capture, ending


@dataclass(frozen=True)
class FrameLog:
    """Columns hold one value a frame, or are None where the file has no such thing."""

    path: Path
    format: str
    interval_kind: IntervalKind
    start_ms: Sequence[float]
    frametime_ms: Sequence[float]
    work_ms: Sequence[float] | None = None
    late_ms: Sequence[float] | None = None
    period_ms: Sequence[float] | None = None
    idle_ms: Sequence[float] | None = None
    subject: str | None = None
    """The process or loop that these frames belong to."""
    others: tuple[str, ...] = ()
    """The file's other processes or loops."""
    rivals: tuple[tuple[str, int], ...] = ()
    """Other programs that could be the game, since none was named, and their frame counts."""
    warnings: tuple[str, ...] = ()
    skipped: int = 0
    """Rows that were left out as damaged."""
    generated: int = 0
    """Frames in the file that a graphics driver made up. They are in no column."""
    sampled: bool = False
    """The rows are occasional samples, not every frame."""
    doubt: Doubt | None = None
    """Why the rows may not be every whole frame. Such a log is shown, but not judged."""
    chosen_rows: Sequence[int] | None = None
    offset_s: float = 0.0
    """How long after the file's first frame these frames begin."""
    loop: LoopCapture | None = field(default=None, repr=False)
    capture: Capture | None = field(default=None, repr=False)
    ending: Ending | None = None
    """How the run ended. Only captures say, from version 2 on."""
    turns: tuple["FrameLog", ...] = field(default=(), repr=False)
    """The other loops that took a turn at driving the screen, unless one loop was asked for."""
    arithmetic: Arithmetic = field(default=PLAIN, repr=False)

    def __len__(self) -> int:
        return len(self.frametime_ms)

    @property
    def rows(self) -> Sequence[int]:
        """Which of the file's frames these are, in order."""
        return range(len(self)) if self.chosen_rows is None else self.chosen_rows

    @property
    def indexes(self) -> Sequence[int]:
        """The game's own number for each frame."""
        rows, first = self.rows, self.loop.first_index if self.loop else 0
        if isinstance(rows, range):
            return range(rows.start + first, rows.stop + first)
        return [row + first for row in rows]

    @property
    def every_turn(self) -> list["FrameLog"]:
        """This loop and its `turns`, in the order in which they began."""
        return sorted([self, *self.turns], key=lambda turn: turn.start_ms[0])

    @property
    def origin_ms(self) -> float:
        """The start of the file's first frame, from which seconds are counted."""
        return self.start_ms[0] - 1000 * self.offset_s

    @cached_property
    def hitches(self) -> list[int]:
        """Positions in the columns."""
        if self.sampled:
            return []
        return find_hitches(self.frametime_ms, self.period_ms, self.idle_ms, self.arithmetic)

    def stats(self) -> Stats:
        """Raises LogError for a sampled log, which has `figures()` only."""
        self.require_every_frame("frame statistics")
        return self._stats

    def figures(self) -> dict[str, Any]:
        """The statistics by name, with None for what this file cannot support."""
        if not self.sampled:
            return self._stats._asdict()
        # Slow stretches get samples in proportion to their length, so rates average fairly.
        mean_fps = sum(1000 / ms for ms in self.frametime_ms if ms) / len(self)
        duration_s = (self.start_ms[-1] - self.start_ms[0]) / 1000
        return dict.fromkeys(Stats._fields) | {"duration_s": duration_s, "mean_fps": mean_fps}

    def require_every_frame(self, purpose: str) -> None:
        if self.sampled:
            raise LogError(
                f"{self.path}: a sampled log misses most frames and cannot give {purpose}; "
                "log every frame (in MangoHud, with log_interval=0)"
            )

    def require_enough_to_judge(
        self, *, with_turns: bool = False, despite_doubt: bool = False
    ) -> None:
        if self.ending is not None and self.ending.kind in BAD_ENDINGS:
            raise LogError(f"{self.path}: the run ended badly ({self.ending.kind}); see `explain`")
        if self.capture is not None and not self.capture.complete:
            raise LogError(f"{self.path}: the recording was cut off, so its end may hide anything")
        # The slower a game runs, the likelier that an overlay has more frames than it.
        if rivals := [name for name, frames in self.rivals if frames >= FEWEST_FRAMES]:
            raise LogError(
                f"{self.path}: more than one program could be the game; pass --process with its "
                f"name or pid: {'; '.join([str(self.subject), *rivals])}"
            )
        if (count := sum(map(len, self.every_turn if with_turns else [self]))) < FEWEST_FRAMES:
            frames = plural(count, "frame")
            raise LogError(f"{self.path}: too few frames: {frames}, where it takes {FEWEST_FRAMES}")
        # Where the skipped rows lay is not known, so all may belong to the chosen frames.
        if self.skipped > MOST_SKIPPED * (len(self) + self.skipped):
            raise LogError(f"{self.path}: too many rows were skipped to judge {len(self):,} frames")
        if self.doubt and not despite_doubt:
            raise LogError(f"{self.path}: {self.doubt.reason}")

    def dataframe(self) -> "polars.DataFrame":
        """One row a frame."""
        import polars

        columns = {name: polars.Series(name, column) for name, column in self._columns().items()}
        table = polars.DataFrame(columns)
        table.insert_column(0, polars.Series("frame", self.indexes).cast(polars.UInt32))
        if self.doubt:  # Or else an exported copy could be judged.
            table = table.with_columns(in_doubt=True)
        hitch = polars.int_range(polars.len()).is_in(self.hitches)
        return table if self.sampled else table.with_columns(hitch=hitch)

    def between(self, start_s: float | None, end_s: float | None) -> "FrameLog":
        """The frames that start in this range of seconds, counted from the first."""
        for name, seconds in (("start_s", start_s), ("end_s", end_s)):
            non_negative(name, 0 if seconds is None else seconds)
        origin = self.every_turn[0].start_ms[0]

        def in_range(log: FrameLog) -> range:
            # A microsecond of slack, since start times may be sums of rounded frame times.
            first, end = (
                default if s is None else bisect_left(log.start_ms, origin + 1000 * s - 0.001)
                for s, default in ((start_s, 0), (end_s, len(log)))
            )
            return range(first, end)

        length = max(log.start_ms[-1] + log.frametime_ms[-1] for log in self.every_turn) - origin
        return self.narrowed(in_range, f"in that range; the log lasts {length / 1000:.1f} s")

    def narrowed(self, choose: Callable[["FrameLog"], Sequence[int]], what: str) -> "FrameLog":
        """The chosen positions of every turn. The leader stays, unless little of it is left."""
        kept = [log.only(chosen) for log in (self, *self.turns) if (chosen := choose(log))]
        if not kept:
            raise LogError(f"{self.path}: no frames {what}")
        if self.turns:
            favour = {self.loop: 1 / BRIEF}
            kept.sort(key=lambda log: -sum(log.frametime_ms) * favour.get(log.loop, 1))
        return replace(kept[0], turns=tuple(kept[1:]))

    def only(self, positions: Sequence[int]) -> "FrameLog":
        """Some of this loop's frames, by rising position."""

        def pick(column: Any) -> Any:
            if isinstance(positions, range):
                return column[positions.start : positions.stop]
            return [column[at] for at in positions]

        columns = {name: pick(column) for name, column in self._columns().items()}
        offset_s = (self.start_ms[positions[0]] - self.origin_ms) / 1000
        rows, doubt = pick(self.rows), self.doubt
        if doubt and doubt.gaps and not any(rows[0] < row <= rows[-1] for row in doubt.gaps):
            doubt = None
        return replace(self, chosen_rows=rows, offset_s=offset_s, turns=(), doubt=doubt, **columns)

    def _columns(self) -> dict[str, Sequence[float]]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    @cached_property
    def _stats(self) -> Stats:
        return summarize(
            self.frametime_ms, len(self.hitches), self.work_ms, self.period_ms, self.arithmetic
        )
