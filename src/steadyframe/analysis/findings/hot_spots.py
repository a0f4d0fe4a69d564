"""The few places that hold most of a call tree's time."""

from collections import defaultdict
from typing import NamedTuple

from steadyframe.analysis.calltree import CallTree, Node, line_of, qualified_name
from steadyframe.capture.model import Site, Stack

MOST_SPOTS = 3
# A function that holds this share of the whole says more than its caller.
DESCEND_SHARE = 0.2
# A call that holds this share of a function is what is slow about it.
CALL_SHARE = 0.4
LIBRARY_SHARE = 0.6


class HotSpot(NamedTuple):
    tree: CallTree
    site: Site
    call: str | None
    stack: Stack
    other_sites: tuple[Site, ...] = ()
    """Further lines that make the same call."""

    @property
    def ms(self) -> float:
        return self.tree.ms

    @property
    def share_on_line(self) -> float:
        """What is left of it without the other sites."""
        return 1 - self.tree.where(lambda p: p.blamable[-1] in self.other_sites).ms / self.ms


def hot_spots(tree: CallTree) -> list[HotSpot]:
    """Largest first. No time is in two of them."""
    spots = []
    own = tree.where(lambda path: path.blamable and path.blamable[-1].own)
    if (library := tree.where(lambda path: path.blamable and not path.blamable[-1].own)).paths:
        spots.append(_in_library(library))
    while own.paths and len(spots) <= MOST_SPOTS:
        spots.append(max(filter(None, [_in_function(own), costliest_call(own)]), key=_worth))
        taken = set(spots[-1].tree.paths)
        own = CallTree(path for path in own.paths if path not in taken)
    return sorted(spots, key=lambda spot: -spot.ms)


def _worth(spot: HotSpot) -> float:
    """A library call is the more precise answer, so it wins unless it is much the smaller."""
    is_library_call = spot.call is not None and spot.call == spot.tree.heaviest().call
    return spot.ms / CALL_SHARE if is_library_call else spot.ms


def _in_function(tree: CallTree) -> HotSpot:
    node = tree.own_root
    while node.children:
        child = max(node.children.values(), key=lambda each: each.ms)
        if node.depth >= 0 and child.ms < max(node.self_ms, DESCEND_SHARE * tree.ms):
            break
        node = child
    inside = CallTree(node.paths)
    # Its own lines, unless its time is spread thinly over the functions that it calls.
    if node.self_ms >= node.ms / 3:
        inside = inside.where(lambda path: len(path.blamable) == node.depth + 1)
    by_site: defaultdict[Site, float] = defaultdict(float)
    for line in inside.lines(node.depth):
        by_site[line.site] += line.ms
    site = max(by_site, key=by_site.__getitem__)
    on_line = inside.where(lambda path: line_of(path, node.depth)[0] == site)
    _, call, ms = on_line.lines(node.depth)[0]
    if call is None or ms < CALL_SHARE * inside.ms:
        return HotSpot(inside, site, None, _stack(on_line))
    in_call = on_line.where(lambda path: line_of(path, node.depth)[1] == call)
    return HotSpot(in_call, site, call, _stack(in_call))


def costliest_call(tree: CallTree) -> HotSpot | None:
    """The library call that takes longest, from however many lines."""
    calls: defaultdict[str, list[Site]] = defaultdict(list)
    times: defaultdict[str, float] = defaultdict(float)
    for site, call, ms in tree.lines():
        if call is not None:
            calls[call].append(site)
            times[call] += ms
    if not times:
        return None
    call = max(times, key=times.__getitem__)
    (site, *others), inside = calls[call], tree.where(lambda path: path.call == call)
    on_line = inside.where(lambda path: path.blamable[-1] == site)
    return HotSpot(inside, site, call, _stack(on_line), tuple(others))


def _in_library(tree: CallTree) -> HotSpot:
    """With none of the game's code beneath it, the deepest function that holds most of it."""
    node: Node = tree.root
    chain: list[Site] = []
    while node.children:
        node = max(node.children.values(), key=lambda each: each.ms)
        if chain and node.ms < LIBRARY_SHARE * tree.ms:
            break
        chain.append(node.site)
    if chain[-1].file is None and len(chain) > 1:
        return HotSpot(tree, chain[-2], qualified_name(chain[-1]), tuple(chain))
    return HotSpot(tree, chain[-1], None, tuple(chain))


def _stack(tree: CallTree) -> Stack:
    return tree.heaviest().stack
