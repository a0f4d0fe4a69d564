"""Named parts of a frame."""

from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from threading import get_ident
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from steadyframe.capture.codec import ZoneTotal

Function = TypeVar("Function", bound=Callable[..., Any])

# Deeper zones count towards their ancestors only, so that recursion cannot bloat a capture.
DEEPEST = 16


class Node:
    """One zone at one place in a frame's tree of zones."""

    __slots__ = ("calls", "children", "entered", "first", "name", "parent", "total")

    def __init__(self, name: str | None, parent: "Node | None", first: int) -> None:
        self.name = name
        self.parent = parent
        self.children: dict[str, Node] = {}
        self.first = self.entered = first
        self.total = self.calls = 0


class ZoneTree:
    """The zones that one thread has entered in this frame."""

    __slots__ = ("now_ns", "open")

    def __init__(self, now_ns: Callable[[], int]) -> None:
        self.now_ns = now_ns
        self.restart()

    def restart(self) -> Node:
        """Begin a new tree, and return its root."""
        self.open = Node(None, None, 0)
        return self.open


def harvest(parent: Node, path: tuple[str, ...] = ()) -> "Iterator[ZoneTotal]":
    """The finished zones below a node, parents first. It takes the tree apart, since its cycles
    would be left to the game's collections."""
    children, parent.children = parent.children, {}
    for name, node in children.items():
        if node.calls:
            yield (*path, name), node.first, node.total, node.calls
            if node.children and len(path) + 1 < DEEPEST:
                yield from harvest(node, (*path, name))


# By thread, for the threads being recorded.
trees: dict[int, ZoneTree] = {}


class Zone:
    """A context manager and decorator. It keeps no state, so one object serves every use."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        if trees and (tree := trees.get(get_ident())) is not None:
            parent = tree.open
            node = parent.children.get(self.name)
            if node is None:
                node = parent.children[self.name] = Node(self.name, parent, tree.now_ns())
            else:
                node.entered = tree.now_ns()
            tree.open = node

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if trees and (tree := trees.get(get_ident())) is not None:
            node = tree.open
            # Not the open zone if a frame began inside it, or if tasks left zones out of order.
            while (parent := node.parent) is not None:
                if node.name == self.name:
                    node.total += tree.now_ns() - node.entered
                    node.calls += 1
                    tree.open = parent
                    return
                node = parent

    def __call__(self, function: Function) -> Function:
        from inspect import iscoroutinefunction  # Slow to import.

        @wraps(function)
        def timed(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        @wraps(function)
        async def timed_coroutine(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        return cast(Function, timed_coroutine if iscoroutinefunction(function) else timed)


@lru_cache(maxsize=8192)
def zone(name: str) -> Zone:
    """Name a part of a frame: `with zone("physics"):` or `@zone("physics")`.

    Zones nest, and cost next to nothing when no capture is being recorded.
    """
    if not isinstance(name, str):
        raise TypeError(f'name must be text, as in zone("physics"), not {name!r}')
    return Zone(name)
