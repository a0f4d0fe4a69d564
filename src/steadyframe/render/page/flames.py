"""What the flame graph draws: one table of nodes, and each node's own time in various frames."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

from steadyframe.analysis.blame import KINDS, tree_of_frame
from steadyframe.analysis.calltree import CallTree, Path, shown_stack
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.ordinary import ordinary_frame
from steadyframe.capture.model import LoopCapture, Site, Stack
from steadyframe.render.causes import where

# A profile keeps its heaviest nodes, and the time of the rest is summed up above its callers.
MOST_NODES, DEEPEST = 250, 200
SMALLER = "smaller calls"
# Time that is not that of the stack's own code stands on a bar that says so.
APART = {
    "thread": KINDS["thread"],
    "held": KINDS["thread"],
    "stopped": KINDS["stopped"],
    "sleep": "waiting for the next frame",
    "await": "awaiting",
}

Profile = tuple[list[int], list[float]]
"""Nodes, and the milliseconds spent in each but not in those above it."""


class Flames:
    def __init__(self, log: FrameLog, loop: LoopCapture, room: int) -> None:
        """`room` is for nodes. Single frames may fill half, and then calls get no more bars."""
        self._log, self._loop, self._room = log, loop, room // 2
        self._parents, self._labels, self._kinds = [0], ["all"], ["other"]
        self._nodes: dict[tuple[int, str], int] = {}
        # By a stack's identity, which is quick to hash. Keeping the stack keeps that its own.
        self._ends: dict[tuple[str, int, int], tuple[int, Stack]] = {}

    def of_frame(self, row: int) -> Profile | None:
        if row not in self._loop.samples:
            return None
        return self._profile(tree_of_frame(self._loop, row), self._gc_ms([row]))

    def tree(self, stretches: int) -> dict[str, Any]:
        """Call it last: the table has only the nodes of the profiles made so far."""
        self._room *= 2
        ordinary = ordinary_frame(self._log)
        return {
            "ordinary": self._profile(ordinary.tree, ordinary.gc_ms),
            "stretches": self._stretches(stretches),
            "parents": self._parents,
            "labels": self._labels,
            "kinds": self._kinds,
        }

    def _stretches(self, most: int) -> list[dict[str, Any]]:
        log, loop, rows = self._log, self._loop, self._log.rows

        def positions(first: int, end: int) -> range:
            return range(bisect_left(rows, first), bisect_left(rows, end))

        touched = [each for each in loop.stretches if positions(each.first, each.end)]
        length, found = 1 + len(touched) // most, []
        for group in (touched[at : at + length] for at in range(0, len(touched), length)):
            chosen = positions(group[0].first, group[-1].end)
            slow = [rows[at] for at in chosen if rows[at] in loop.samples]
            # At the edge of the chosen frames, a stretch counts for the part that is inside.
            share = (len(chosen) - len(slow)) / (sum(each.frames for each in group) or 1)
            usual = CallTree.of(loop.stacks, (each.samples for each in group))
            tree = usual.where(lambda path: path.activity != "sleep")
            tree = tree if share == 1 else tree.scaled(share)
            tree += CallTree.of(loop.stacks, (loop.samples[row] for row in slow))
            end_ms = log.start_ms[chosen[-1]] + log.frametime_ms[chosen[-1]]
            found.append(
                {
                    "from": round((log.start_ms[chosen[0]] - log.origin_ms) / 1000, 4),
                    "to": round((end_ms - log.origin_ms) / 1000, 4),
                    "frames": len(chosen),
                    "profile": self._profile(tree, self._gc_ms(rows[chosen.start : chosen.stop])),
                }
            )
        return found

    def _gc_ms(self, rows: Sequence[int]) -> float:
        collections = chain.from_iterable(self._loop.collections.get(row, ()) for row in rows)
        return sum(each.us for each in collections) / 1000

    def _profile(self, tree: CallTree, gc_ms: float) -> Profile:
        times: defaultdict[int, float] = defaultdict(float)
        for path in sorted(tree.paths, key=attrgetter("ms"), reverse=True):
            times[self._end_of(path)] += path.ms
        if gc_ms and times:  # Beside no samples, it would look like the whole frame.
            times[self._node(0, KINDS["gc"], "other")] += gc_ms
        nodes = sorted(times, key=times.__getitem__, reverse=True)
        if len(nodes) > MOST_NODES:
            kept = {0}
            for node in nodes[:MOST_NODES]:
                while node not in kept:
                    kept.add(node)
                    node = self._parents[node]
            for node in set(nodes) - kept:
                ms = times.pop(node)
                while node not in kept:
                    node = self._parents[node]
                times[self._node(node, SMALLER, "other")] += ms
        return list(times), [round(ms, 3) for ms in times.values()]

    def _end_of(self, path: Path) -> int:
        key = path.activity, id(path.stack), self._room
        if key not in self._ends:
            node = 0
            if path.activity in APART or not path.stack:
                label = APART.get(path.activity) or KINDS.get(path.activity, "not seen")
                node = self._node(0, label, "other")
            for site in shown_stack(path)[:DEEPEST]:
                label = _label(site)
                if len(self._parents) >= self._room and (node, label) not in self._nodes:
                    node = self._node(node, SMALLER, "other")
                    break
                node = self._node(node, label, "own" if site.own else "library")
            self._ends[key] = node, path.stack
        return self._ends[key][0]

    def _node(self, parent: int, label: str, kind: str) -> int:
        if (parent, label) not in self._nodes:
            self._nodes[parent, label] = len(self._parents)
            self._parents.append(parent)
            self._labels.append(label)
            self._kinds.append(kind)
        return self._nodes[parent, label]


@lru_cache(maxsize=1 << 14)
def _label(site: Site) -> str:
    return where(site._replace(line=None))
