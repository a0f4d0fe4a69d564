"""What the parent tells the game's process, and the private folder through which they talk."""

import json
import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from steadyframe.launch.program import Program


class TapingPlan(NamedTuple):
    tape: str
    header: list[Any]
    folder: str
    """The game's."""


class ReplayPlan(NamedTuple):
    tape: str
    scratch: str
    folders: list[str]
    """The game's, in this version and in the working tree."""
    moved: list[str]
    """A folder of the working tree and what takes its place, or nothing."""
    from_disk: list[str]
    """The places whose copies on the tape are not to be used."""
    checks_pictures: bool
    is_watched: bool
    photograph: tuple[int, int, str] | None


class Plan(NamedTuple):
    """Every value must survive JSON."""

    program: Program
    capture: str | None
    """A file that holds a capture's first line. A replay that is only timed has none."""
    dense: bool = False
    """Take more samples and count every call, whatever that costs the game."""
    taping: TapingPlan | None = None
    replay: ReplayPlan | None = None
    frame_call: str | None = None
    wait_calls: Sequence[str] = ()
    overlay: bool = False

    def save(self, folder: Path) -> None:
        (folder / "plan").write_text(json.dumps(self._asdict()), "ascii")

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        plan = cls(**json.loads((folder / "plan").read_text("ascii")))
        return plan._replace(
            program=Program(*plan.program),
            taping=plan.taping and TapingPlan(*plan.taping),
            replay=plan.replay and ReplayPlan(*plan.replay),
        )


class Cell:
    """One whole number on the board. Using it makes no container, and so starts no collection."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._index = [each for each in vars(owner).values() if type(each) is Cell].index(self)

    def __get__(self, board: "Board", owner: type) -> int:
        return board.cells[self._index]

    def __set__(self, board: "Board", value: int) -> None:
        board.cells[self._index] = value


class Board:
    """Shared memory, which the parent can read though the game holds the GIL. Times are
    `perf_counter_ns`, which all processes share. Everything starts at 0."""

    # Written by the parent.
    started = Cell()
    deadline = Cell()
    reports_wanted = Cell()
    dumps = Cell()
    # Written by the game's process.
    reports_made = Cell()
    first_frame = Cell()
    heartbeat = Cell()
    stuck = Cell()
    asked_to_quit = Cell()
    waits_for_input = Cell()
    main_thread_done = Cell()
    exiting = Cell()
    recording_failed = Cell()
    game_thread = Cell()
    progress = Cell()
    # For `long_operations`.
    sample_due = Cell()
    patience = Cell()
    sampler_native_id = Cell()

    def __init__(self, folder: Path) -> None:
        self.dump_file = folder / "dumps"
        self.unwritten_file = folder / "unwritten"
        self._reports = folder / "reports"
        with (folder / "board").open("a+b") as file:
            if not file.tell():
                file.truncate(mmap.PAGESIZE)
            self._memory = mmap.mmap(file.fileno(), mmap.PAGESIZE)
        self.cells = memoryview(self._memory).cast("q")

    def close(self) -> None:
        self.cells.release()
        self._memory.close()

    def report(self, subject: str, value: Any) -> None:
        with self._reports.open("a", encoding="ascii") as file:
            file.write(json.dumps([subject, value]) + "\n")

    def reports(self) -> dict[str, Any]:
        """The last on each subject."""
        text = self._reports.read_text("ascii") if self._reports.exists() else ""
        return dict(map(json.loads, text.split("\n")[:-1]))
