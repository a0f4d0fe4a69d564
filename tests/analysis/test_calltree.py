from random import Random

import pytest

from steadyframe.analysis.calltree import CallTree, function_of
from steadyframe.analysis.usual import UsualCode
from steadyframe.capture.model import Site, Stacks


def tree_of(*stacks):
    """A millisecond in each."""
    table = Stacks()
    numbers = [table.number(map(table.site, stack)) for stack in stacks]
    return CallTree.of(table, [[(1000, 0, "code", number) for number in numbers]])


def test_a_call_that_only_caught_its_lines_sample_is_not_drawn():
    update = Site("update", "game.py", 3, True)
    tree = tree_of([update, Site("math.dist")], [update, Site("screen.blit")])
    (node,) = tree.root.children.values()
    assert ([name for name, _ in node.children], node.self_ms) == (["screen.blit"], 1)


def test_the_index_agrees_with_walking_every_stack():
    chance = Random(0)
    sites = [Site(name, "game.py", line, True) for name in "abcd" for line in (1, 2)]
    stacks = [chance.choices(sites, k=chance.randrange(1, 7)) for _ in range(200)]
    tree = tree_of(*stacks)
    usual = UsualCode.of(tree)
    assert {call: usual.ms_in(call) for call in tree.calls} == pytest.approx(tree.calls)
    for site in sites:
        function = function_of(site)
        assert usual.ms_in(site) == sum(site in stack for stack in stacks)
        assert usual.ms_in(function) == sum(function in map(function_of, each) for each in stacks)
