"""Where in the game a tick or a present was called from, and in which of its loops."""

from types import CodeType, FrameType

from steadyframe.recording.sampling.sites import SiteTable, raw_stack_of, walk
from steadyframe.recording.source import loops_around

# A game that recurses from scene to scene never calls from the same path twice.
DEEPEST, MOST_CALLERS = 24, 4096


class Scene:
    """One `while` or `for` in the game's code."""

    def __init__(
        self, name: str, code: CodeType | None = None, line: int = 0, *, own: bool = True
    ) -> None:
        self.name, self.code, self.line, self.own = name, code, line, own

    def holds(self, frame: FrameType) -> bool:
        """Whether that call is still going round this loop."""
        return frame.f_code is self.code and self.line in loops_around(frame)


class Caller:
    """One path through the code. Equal paths get the same object."""

    def __init__(
        self,
        stack: int = 0,
        scene: Scene | None = None,
        *,
        in_inner_loop: bool = False,
        outermost_loop: tuple[CodeType, int] | None = None,
    ) -> None:
        self.stack, self.scene = stack, scene
        self.in_inner_loop = in_inner_loop
        """In a `for` that lies inside another loop, as one over the sprites does."""
        self.outermost_loop = outermost_loop


def call_path(frame: FrameType | None, deepest: int) -> tuple[int, ...]:
    """A cheap key for the way to this call: the code and offset of its innermost frames."""
    path: list[int] = []
    while frame is not None and len(path) < 2 * deepest:
        path += id(frame.f_code), frame.f_lasti
        frame = frame.f_back
    return tuple(path)


class Callers:
    def __init__(self, table: SiteTable) -> None:
        self._table = table
        self._known: dict[tuple[int, ...], Caller] = {}
        self._scenes: dict[tuple[int, int], Scene] = {}

    def find(self, innermost: FrameType) -> Caller:
        key = call_path(innermost, DEEPEST)
        if key not in self._known:
            if len(self._known) >= MOST_CALLERS:
                self._known.clear()
            self._known[key] = self._describe(innermost)
        return self._known[key]

    def _describe(self, innermost: FrameType) -> Caller:
        table = self._table
        frames = walk(innermost)
        places = table.places(raw_stack_of(innermost))
        loops = [
            (frame.f_code, line, is_for)
            for frame, place in zip(frames, places, strict=True)
            if not place.machinery
            for line, is_for in loops_around(frame).items()
        ]
        stack = table.number(table.sites_of(places))
        if not loops:
            return Caller(stack)
        code, line, is_for = loops[0]
        scene = Scene(table.describe(code), code, line, own=table.files[code.co_filename].own)
        scene = self._scenes.setdefault((id(code), line), scene)
        is_inner = is_for and len(loops) > 1
        return Caller(stack, scene, in_inner_loop=is_inner, outermost_loop=loops[-1][:2])
