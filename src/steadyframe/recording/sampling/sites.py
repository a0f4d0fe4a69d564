"""Turns raw stacks into named, numbered places."""

import linecache
import re
import sys
from collections.abc import Sequence
from opcode import opname
from types import CodeType, FrameType
from typing import Any, NamedTuple

from steadyframe.capture.model import MAIN_LOOP, Site, Stack, Stacks
from steadyframe.recording import source
from steadyframe.recording.sampling.files import Files

RawStack = Sequence[tuple[CodeType, int]]
"""Code and instruction offset, innermost first."""

# These run as frames of their own, but to their author they are lines of the function around.
INLINE = re.compile(r"(^|\.<locals>\.|\.)<(listcomp|dictcomp|setcomp|genexpr)>$")
# Recursion can make new stacks without end. Past this many, they lose their middles.
MOST_STACKS, ENDS_KEPT = 100_000, 3
# What the hooks and the tape's stand-ins call the function that they wrap.
WRAPPED = ("original", "real")


class Place(NamedTuple):
    """One instruction of one function."""

    site: int
    own: bool
    machinery: bool
    inline: bool
    at_entry: bool
    at_call: bool
    runs_main_loop: bool
    code: CodeType
    """Held, so that its id is not reused."""
    offset: int


class SiteTable:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.stacks = Stacks()
        self.checksums: dict[str, int] = {}
        self.main_loops: set[tuple[str, str | None]] = set()
        """Functions that run a toolkit's main loop, each with its file, or None for a method
        written in C."""
        self.unseen: CodeType | None = None
        """A stand-in so thin that a sample inside it is its caller's."""
        self._places: dict[tuple[int, int], Place] = {}
        self._own_places: dict[int, Place] = {}
        self._modules: dict[str, list[str]] = {}
        self._callees: dict[tuple[int, int], int | None] = {}
        self.main_loop = self.stacks.site(MAIN_LOOP)

    def describe(self, code: CodeType) -> str:
        return f"{function_name(code.co_qualname)} ({self.files[code.co_filename].name})"

    def places(self, raw_stack: RawStack) -> list[Place]:
        known = self._places
        if len(raw_stack) > 1 and raw_stack[0][0] is self.unseen:
            raw_stack = raw_stack[1:]
        return [
            known.get((id(code), offset)) or self._add_place(code, offset)
            for code, offset in raw_stack
        ]

    def sites_of(self, places: Sequence[Place]) -> list[int]:
        """The game's and its libraries' part of a stack, outermost first."""
        sites: list[int] = []
        outer = None
        for place in reversed(places):
            if place.machinery:
                continue
            if place.inline and outer is not None and _encloses(outer, place):
                sites[-1] = place.site  # A comprehension stands in for the function around it.
            elif not sites or sites[-1] != place.site:
                sites.append(place.site)
            outer = place
            if place.runs_main_loop:
                sites.append(self.main_loop)
                outer = None
        return sites

    def number(self, sites: list[int]) -> int:
        if len(self.stacks.links) > MOST_STACKS:
            sites = sites[:1] + sites[1:][-ENDS_KEPT:]
        return self.stacks.number(sites)

    def spell(self, raw_stack: RawStack) -> Stack:
        return tuple(self.stacks.sites[site] for site in self.sites_of(self.places(raw_stack)))

    def codes_of(self, functions: set[tuple[str, str | None]]) -> set[CodeType]:
        """The code that was seen running under these names and files."""
        sites = self.stacks.sites
        places = list(self._own_places.values())
        return {place.code for place in places if sites[place.site][:2] in functions}

    def own_namespaces(self) -> list[dict[str, Any]]:
        """The variables of the game's modules that were seen running."""
        for name in self.checksums.keys() - self._modules.keys():
            parts = name.removesuffix(".py").removesuffix("/__init__").split("/")
            self._modules[name] = [".".join(parts[at:]) for at in range(len(parts))]
        modules = (sys.modules.get(each) for names in self._modules.values() for each in names)
        return [vars(module) for module in modules if module is not None]

    def callee(self, code: CodeType, offset: int) -> int | None:
        """The site of what is being called there. A C function has no frame to give its name."""
        key = id(code), offset
        if key not in self._callees:
            name = source.called_name(code, offset)
            self._callees[key] = self.stacks.site(Site(name)) if name else None
        return self._callees[key]

    def is_passing_on(self, place: Place) -> bool:
        """Whether one of our wrappers is calling what it wraps, which it must name so."""
        callee = self.callee(place.code, place.offset)
        return callee is not None and self.stacks.sites[callee].function in WRAPPED

    def site_at(self, filename: str, line: int, qualified_name: str) -> int:
        file = self.files[filename]
        known = not file.own or file.name in self.checksums
        if not known and (lines := linecache.getlines(filename)):
            self.checksums[file.name] = source.checksum(lines)
        return self.stacks.site(Site(function_name(qualified_name), file.name, line, file.own))

    def _add_place(self, code: CodeType, offset: int) -> Place:
        file = self.files[code.co_filename]
        line = source.position(code, offset)[0] or code.co_firstlineno
        instructions, at = code.co_code, max(0, offset)
        while opname[instructions[at]] == "CACHE":
            at -= 2
        operation = opname[instructions[at]]
        at_call = "CALL" in operation
        place = self._places[id(code), offset] = Place(
            site=0 if file.machinery else self.site_at(code.co_filename, line, code.co_qualname),
            own=file.own,
            machinery=file.machinery,
            inline=bool(INLINE.search(code.co_qualname)),
            at_entry=operation == "RESUME",
            at_call=at_call,
            runs_main_loop=(code.co_qualname, file.name) in self.main_loops
            or (at_call and self._calls_main_loop(code, offset)),
            code=code,
            offset=offset,
        )
        if place.own:
            self._own_places[id(code)] = place
        return place

    def _calls_main_loop(self, code: CodeType, offset: int) -> bool:
        if not any((name, None) in self.main_loops for name in code.co_names):
            return False
        owner, _, method = (source.called_name(code, offset) or "").rpartition(".")
        # Alone, `exec` is the built-in, unless it follows a call, as in `instance().exec()`.
        call = None if owner else source.call_at(code, offset)
        is_method = bool(owner) or hasattr(call and call.func, "attr")
        return is_method and (method, None) in self.main_loops


def raw_stack_of(innermost: FrameType | None) -> RawStack:
    return [(frame.f_code, frame.f_lasti) for frame in walk(innermost)]


def where_raised(error: BaseException) -> RawStack:
    found, entry = [], error.__traceback__
    while entry is not None:
        found.append((entry.tb_frame.f_code, entry.tb_lasti))
        entry = entry.tb_next
    return found[::-1]


def walk(frame: FrameType | None) -> list[FrameType]:
    """Innermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


def function_name(qualified_name: str) -> str:
    while INLINE.search(qualified_name):
        qualified_name = INLINE.sub("", qualified_name)
    return qualified_name.rpartition("<locals>.")[2] or "<module>"


def _encloses(outer: Place, inner: Place) -> bool:
    return any(constant is inner.code for constant in outer.code.co_consts)
