"""What a capture holds. Times are milliseconds, unless a name says otherwise."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from typing import Literal, NamedTuple, get_args

Source = Literal["loop", "clock", "present", "timer", "update", "call", "limiter", "sleep"]
# Most trustworthy first.
SOURCES: dict[Source, str] = {
    "call": "the call that was named",
    "loop": "steadyframe.Loop",
    "clock": "pygame's Clock.tick",
    "limiter": "the toolkit's frame limiter",
    "present": "presenting",
    "timer": "a repeating timer",
    "update": "Tk's update()",
    "sleep": "a loop that sleeps",
}

Activity = Literal[
    "code",
    "present",
    "events",
    "sleep",
    "await",  # The stack is that of the waiting task.
    "between",  # Code that ran between frames, such as an event handler.
    "thread",  # Another thread had the GIL during the work. The stack is that thread's.
    "held",  # The same, between frames.
    "stopped",  # The system was not running the game. There is no stack.
]
# So that all samples share one string for each.
ACTIVITIES: dict[str, Activity] = {name: name for name in get_args(Activity)}
FactKind = Literal["tick", "present", "restart", "calls", "image", "size", "gc"]
PauseKind = Literal["start-up", "between loops", "menu"]
EndingKind = Literal["finished", "time-up", "interrupted", "crashed", "hung", "killed"]
BAD_ENDINGS = ("crashed", "hung", "killed")
DEEPEST_STACK = 1024
CANVAS_ITEMS = "canvas items"


class CaptureError(Exception):
    """A capture that cannot be used. The message says why."""


class Site(NamedTuple):
    """A place in the code. A function written in C has no file or line."""

    function: str
    file: str | None = None
    line: int | None = None
    own: bool = False


Stack = tuple[Site, ...]
"""Outermost first."""
# In a stack: what follows was called by a toolkit, and is not the doing of what comes before.
MAIN_LOOP = Site("<main loop>")
# Ends a stack that was seen only after a long operation, whose line is not known.
LONG_OPERATION = Site("<long operation>")


class Stacks:
    """Numbers sites and stacks, so that a capture spells each out once. Stack 0 is empty."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.links: list[tuple[int, int]] = [(0, 0)]
        """For each stack, its caller's stack and its innermost site."""
        self._site_numbers: dict[Site, int] = {}
        self._stack_numbers: dict[tuple[int, int], int] = {}
        self._spelt: dict[int, Stack] = {}

    def site(self, site: Site) -> int:
        if site not in self._site_numbers:
            self.sites.append(site)
            self._site_numbers[site] = len(self.sites) - 1
        return self._site_numbers[site]

    def number(self, sites: Iterable[int]) -> int:
        stack, known = 0, self._stack_numbers
        for site in sites:
            link = stack, site
            if link not in known:
                self.links.append(link)
                known[link] = len(self.links) - 1
            stack = known[link]
        return stack

    def __getitem__(self, number: int) -> Stack:
        if number not in self._spelt:
            sites: list[Site] = []
            stack = number
            while stack and len(sites) <= DEEPEST_STACK:
                stack, site = self.links[stack]
                sites.append(self.sites[site])
            self._spelt[number] = tuple(reversed(sites))
        return self._spelt[number]


class Sample(NamedTuple):
    us: int
    off_us: int
    """How much of it the process seemed to spend off the processor."""
    activity: Activity
    stack: int


Samples = Iterable[tuple[int, int, Activity, int]]
"""Each has the fields of a `Sample`."""


class SampleColumns:
    """Samples without an object for each, since an hour has hundreds of thousands."""

    __slots__ = ("activities", "off_us", "stacks", "us")

    def __init__(self, samples: Sequence[Sample]) -> None:
        us, off_us, activities, stacks = zip(*samples, strict=True) if samples else ((),) * 4
        self.us, self.off_us, self.stacks = array("Q", us), array("Q", off_us), array("Q", stacks)
        self.activities: tuple[Activity, ...] = tuple(map(ACTIVITIES.__getitem__, activities))

    def __iter__(self) -> Iterator[tuple[int, int, Activity, int]]:
        return zip(self.us, self.off_us, self.activities, self.stacks, strict=True)


class Collection(NamedTuple):
    start_us: int
    """From the start of the frame."""
    us: int
    generation: int


class Fact(NamedTuple):
    """Something counted or seen in one frame. docs/capture-format.md lists the kinds."""

    kind: FactKind
    stack: int
    value: int = 1
    name: str = ""


class Pause(NamedTuple):
    """A stretch of the run that belongs to no frame."""

    kind: PauseKind
    start_us: int
    us: int
    samples: list[Sample]


class Fault(NamedTuple):
    """An exception that a toolkit or a thread reported, and that the process outlived."""

    loop: int
    error: str
    stack: int


class Ending(NamedTuple):
    kind: EndingKind
    stack: Stack = ()
    detail: str = ""
    """The name of the exception or the signal."""
    status: int | None = None
    forced: bool = False
    """steadyframe ended the game, which would not end by itself."""


class ZoneTime(NamedTuple):
    """All the visits to one zone in one frame."""

    path: tuple[str, ...]
    start_ms: float
    """From the start of the frame to the first visit."""
    ms: float
    calls: int


class Stretch(NamedTuple):
    """The samples of the ordinary frames among the rows from `first` up to `end`, added up."""

    first: int
    end: int
    frames: int
    samples: SampleColumns


class ZoneColumns:
    """One entry for each frame that visited a zone."""

    def __init__(self) -> None:
        self.rows, self.calls = array("Q"), array("Q")
        self.start_us, self.us = array("Q"), array("Q")

    @cached_property
    def ms(self) -> Sequence[float]:
        return array("d", [us / 1000 for us in self.us])


class LoopCapture:
    """The frames of one loop. Columns have one row a frame; row 0 is frame `first_index`."""

    def __init__(self, id: int, source: Source, name: str, first_index: int, stacks: Stacks):
        self.id, self.source, self.name, self.first_index = id, source, name, first_index
        self.stacks = stacks
        self.work_measured = self.cpu_measured = True
        self.start_ms, self.interval_ms, self.work_ms = array("d"), array("d"), array("d")
        self.late_ms, self.period_ms, self.idle_ms = array("d"), array("d"), array("d")
        self.vsync_ms, self.cpu_ms, self.own_ms = array("d"), array("d"), array("d")
        self.ticks, self.presents = array("d"), array("d")
        self.collections: dict[int, list[Collection]] = {}
        self.facts: defaultdict[int, list[Fact]] = defaultdict(list)
        self.zones: dict[tuple[str, ...], ZoneColumns] = {}
        """Parents come before their children."""
        self.samples: dict[int, list[Sample]] = {}
        """By row, for the frames that looked slow while recording."""
        self.stretches: list[Stretch] = []

    @property
    def frames(self) -> int:
        return len(self.interval_ms)

    @cached_property
    def duration_ms(self) -> float:
        return sum(self.interval_ms)

    @property
    def description(self) -> str:
        return f"{SOURCES[self.source]}: {self.name}"

    def stretch_of(self, row: int) -> int:
        return bisect_right(self.stretches, row, key=lambda each: each.first) - 1

    def zones_in(self, rows: Iterable[int]) -> dict[int, list[ZoneTime]]:
        """The zones of each of these rows, parents first."""
        wanted = set(rows)
        bounds = min(wanted, default=0), max(wanted, default=0) + 1
        found = defaultdict(list)
        for path, zone in self.zones.items():
            first, end = (bisect_left(zone.rows, row) for row in bounds)
            for at in compress(count(first), map(wanted.__contains__, zone.rows[first:end])):
                times = zone.start_us[at] / 1000, zone.us[at] / 1000
                found[zone.rows[at]].append(ZoneTime(path, *times, zone.calls[at]))
        return found


class Capture:
    def __init__(self, program: str, version: int) -> None:
        self.program, self.version = program, version
        self.complete = False
        """False if the recording was cut off, or is still going on."""
        self.ending: Ending | None = None
        self.folder: str | None = None
        """The game's folder, from the capture's, where that gives nothing private away."""
        self.stacks = Stacks()
        self.loops: list[LoopCapture] = []
        self.pauses: list[Pause] = []
        self.faults: list[Fault] = []
        self.notes: list[str] = []
        """What the recorder could not see."""
        self.checksums: dict[str, int] = {}
        """Of the game's own source files, by name."""
