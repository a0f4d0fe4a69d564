"""What ordinary frames spend in each function, call and line: what a slow one is held against."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from steadyframe.analysis.calltree import CallTree, Function, calls_in, function_of, locate
from steadyframe.capture.model import Activity, Site, Stack, Stacks, Stretch

Part = Function | tuple[Function | None, Function] | Site
"""A function, a caller with its callee, or a line."""


class StackIndex:
    """Which stacks go through each part of the game's own code.

    Blame asks about a few parts for each hitch. Walking every nearby stack each time would take
    minutes for a large game.
    """

    def __init__(self) -> None:
        self.through: defaultdict[Part, set[int]] = defaultdict(set)
        self.numbers: set[int] = set()

    def add(self, number: int, blamable: Stack) -> None:
        self.numbers.add(number)
        parts: list[Part] = [*map(function_of, blamable), *calls_in(blamable), *blamable]
        for part in parts:
            self.through[part].add(number)


_indexes: WeakKeyDictionary[Stacks, StackIndex] = WeakKeyDictionary()


class UsualCode:
    """The time of an ordinary frame's code."""

    def __init__(self, index: StackIndex, ms_by_stack: Mapping[int, float]) -> None:
        self._index, self._ms = index, ms_by_stack

    @classmethod
    def of(cls, tree: CallTree) -> "UsualCode":
        index = StackIndex()
        for number, path in enumerate(tree.paths):
            index.add(number, path.blamable)
        return cls(index, {number: path.ms for number, path in enumerate(tree.paths)})

    def ms_in(self, part: Part) -> float:
        return sum(map(self._ms.__getitem__, self._ms.keys() & self._index.through[part]))


class UsualFrame:
    """The mean of the ordinary frames of some stretches."""

    def __init__(self, stacks: Stacks, stretches: Sequence[Stretch]) -> None:
        ms_a_us = 1 / 1000 / (sum(each.frames for each in stretches) or 1)
        self._ms: defaultdict[Activity, dict[int, float]] = defaultdict(dict)
        for stretch in stretches:
            for us, _, activity, stack in stretch.samples:
                if us:
                    by_stack = self._ms["code" if activity == "between" else activity]
                    by_stack[stack] = by_stack.get(stack, 0.0) + us * ms_a_us
        index = _indexes.setdefault(stacks, StackIndex())
        for number in self._ms["code"].keys() - index.numbers:
            index.add(number, locate(stacks, number).blamable)
        self.code = UsualCode(index, self._ms["code"])
        self.sleeps = [locate(stacks, number).blamable for number in self._ms["sleep"]]

    def ms_doing(self, activity: Activity) -> float:
        return sum(self._ms[activity].values())
