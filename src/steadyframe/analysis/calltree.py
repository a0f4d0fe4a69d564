"""The one call tree: where the sampled time of any frames went."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from steadyframe.capture.model import (
    LONG_OPERATION,
    MAIN_LOOP,
    Activity,
    Samples,
    Site,
    Stack,
    Stacks,
)

Function = tuple[str, str | None]
"""A name and a file."""
# What the thread was doing in a frame's work, as against between frames.
WORK: tuple[Activity, ...] = ("code", "present", "events", "await", "thread", "stopped")
DECORATORS = ("wrapper", "wrapped", "inner")
INSTANT_CALLS = {"abs", "len", "int", "float", "round", "range", "isinstance", "sqrt", "hypot"}


class Located(NamedTuple):
    """A stack, and whose doing it is."""

    stack: Stack
    """Outermost first. It begins after a toolkit's main loop, which is never to blame."""
    blamable: Stack
    """The game's own part, or the innermost Python function if it has none."""
    call: str | None
    """What the last of those was calling."""


class Path(NamedTuple):
    """All the time that was spent in one stack."""

    ms: float
    off_ms: float
    activity: Activity
    stack: Stack
    blamable: Stack
    call: str | None


SitesOf = Callable[[Path], Stack]


class Line(NamedTuple):
    site: Site
    call: str | None
    ms: float


class Node:
    """One function, reached through one chain of callers."""

    def __init__(self, site: Site, depth: int, paths: list[Path], sites_of: SitesOf) -> None:
        self.site, self.depth, self.paths, self._sites_of = site, depth, paths, sites_of
        self.ms = sum(path.ms for path in paths)

    @cached_property
    def children(self) -> dict[Function, "Node"]:
        """Grown when asked for, since most of a large tree is never looked at."""
        depth, sites_of = self.depth + 1, self._sites_of
        groups = defaultdict(list)
        for path in self.paths:
            if depth < len(sites := sites_of(path)):
                groups[function_of(sites[depth])].append(path)
        return {
            function: Node(sites_of(paths[0])[depth], depth, paths, sites_of)
            for function, paths in groups.items()
        }

    @property
    def self_ms(self) -> float:
        return self.ms - sum(child.ms for child in self.children.values())


class CallTree:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)

    @classmethod
    def of(cls, stacks: Stacks, groups: Iterable[Samples]) -> "CallTree":
        totals: defaultdict[tuple[Activity, int], list[int]] = defaultdict(lambda: [0, 0])
        for group in groups:
            for us, off_us, activity, stack in group:
                total = totals[activity, stack]
                total[0] += us
                total[1] += off_us
        return cls(
            Path(us / 1000, off_us / 1000, activity, *locate(stacks, stack))
            for (activity, stack), (us, off_us) in totals.items()
            if us
        )

    @cached_property
    def ms(self) -> float:
        return sum(path.ms for path in self.paths)

    def doing(self, *activities: Activity) -> "CallTree":
        return CallTree([path for path in self.paths if path.activity in activities])

    def where(self, keep: Callable[[Path], object]) -> "CallTree":
        return CallTree(filter(keep, self.paths))

    def scaled(self, factor: float) -> "CallTree":
        return CallTree(Path(p.ms * factor, p.off_ms * factor, *p[2:]) for p in self.paths)

    def __add__(self, other: "CallTree") -> "CallTree":
        return CallTree(self.paths + other.paths)

    @cached_property
    def root(self) -> Node:
        """With the libraries' functions and C calls."""
        return Node(Site("all"), -1, self.paths, shown_stack)

    @cached_property
    def own_root(self) -> Node:
        """With the game's own functions only."""
        return Node(Site("all"), -1, self.paths, lambda path: path.blamable)

    @cached_property
    def calls(self) -> dict[tuple[Function | None, Function], float]:
        """Time by caller and callee, among the game's own functions."""
        calls: defaultdict[tuple[Function | None, Function], float] = defaultdict(float)
        for path in self.paths:
            for call in calls_in(path.blamable):
                calls[call] += path.ms
        return dict(calls)

    def lines(self, depth: int | None = None) -> list[Line]:
        """Costliest first: the innermost own line of each path, or the one at this depth."""
        lines: defaultdict[tuple[Site, str | None], float] = defaultdict(float)
        for path in self.paths:
            if path.blamable:
                lines[line_of(path, depth)] += path.ms
        return sorted((Line(*key, ms) for key, ms in lines.items()), key=lambda line: -line.ms)

    def heaviest(self) -> Path:
        return max(self.paths, key=lambda path: path.ms)


def line_of(path: Path, depth: int | None = None) -> tuple[Site, str | None]:
    """The game's own line at a depth, by default the innermost, and what it was calling."""
    if depth is None or depth + 1 >= len(path.blamable):
        return path.blamable[-1], path.call
    site = path.blamable[depth]
    return site, qualified_name(path.stack[path.stack.index(site) + 1])


def function_of(site: Site) -> Function:
    return site.function, site.file


def shown_stack(path: Path) -> Stack:
    """Without a last call such as `math.dist`, whose time is really that of the line around it."""
    last = path.stack[-1] if len(path.stack) > 1 else None
    is_instant = last is not None and last.file is None and _is_instant(last.function)
    return path.stack[:-1] if is_instant else path.stack


def calls_in(stack: Stack) -> Iterable[tuple[Function | None, Function]]:
    """Each caller with its callee, once even in a recursion."""
    functions = list(map(function_of, stack))
    return dict.fromkeys(zip([None, *functions], functions, strict=False))


def qualified_name(site: Site) -> str:
    """`load_level` for the game's own function, `json.loads` for a library's."""
    if site.own or site.file is None or site.file.startswith("<"):
        return site.function
    return f"{site.file.partition('/')[0].removesuffix('.py')}.{site.function}"


_located: WeakKeyDictionary[Stacks, dict[int, Located]] = WeakKeyDictionary()


def locate(stacks: Stacks, number: int) -> Located:
    known = _located.setdefault(stacks, {})
    if number not in known:
        known[number] = located(stacks[number])
    return known[number]


def _is_instant(call: str) -> bool:
    """A sample can land only after a call, so such a one gets the time of the line around it."""
    return call in INSTANT_CALLS or call.startswith(("math.", "time.perf_counter"))


def located(stack: Stack) -> Located:
    if MAIN_LOOP in stack:
        stack = stack[len(stack) - stack[::-1].index(MAIN_LOOP) :]
    depths = [at for at, site in enumerate(stack) if site.own]
    depths = depths or [at for at, site in enumerate(stack) if site.file][-1:]
    beneath = stack[depths[-1] + 1 :] if depths else ()
    if len(beneath) > 1 and beneath[0].function in DECORATORS:
        beneath = beneath[1:]
    call = qualified_name(beneath[0]) if beneath and beneath[0] != LONG_OPERATION else None
    if call is not None and beneath[0].file is None and _is_instant(call):
        call = None
    if call is not None and beneath[0].file and beneath[0].file.startswith("<frozen importlib"):
        call = "import"
    return Located(stack, tuple(stack[at] for at in depths), call)
