"""Replaces attributes, reversibly, as their modules are imported."""

import sys
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from steadyframe.core.clock import SYSTEM_CLOCK
from steadyframe.recording.frames import Doing, Kind
from steadyframe.recording.recorder import Recorder

ABSENT = object()
AnyFunction = Callable[..., Any]


class StandIn(partial[Any]):
    """Stands in for a built-in function: it pickles by name, and does not bind as a method."""

    def __get__(self, instance: object, owner: type | None = None) -> "StandIn":
        return self

    def __reduce__(self) -> str:
        return str(self.__dict__["__name__"])


class Patches:
    """Also an import finder, which finds nothing itself but learns when a module has loaded."""

    def __init__(self) -> None:
        self._replaced: list[tuple[object, str, object, object]] = []
        self._awaited: dict[str, list[Callable[[Any], None]]] = {}
        sys.meta_path.insert(0, self)

    def remove(self) -> None:
        """References that the game took keep working, and record nothing."""
        self._awaited.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        while self._replaced:
            owner, name, original, ours = self._replaced.pop()
            if vars(owner).get(name) is not ours:
                continue  # The game has since put its own there.
            if original is ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, original)

    def replace(self, owner: object, name: str, value: object) -> None:
        self._replaced.append((owner, name, vars(owner).get(name, ABSENT), value))
        setattr(owner, name, value)

    def wrap(self, owner: object, name: str, make: Callable[[AnyFunction], AnyFunction]) -> None:
        """Replace a function or method by `make(original)`."""
        original = getattr(owner, name)
        if isinstance(owner, type):
            # Not `functools.wraps`: asking PySide for a docstring makes it parse signatures.
            method = make(original)
            method.__name__ = name
            self.replace(owner, name, method)
        else:
            self.replace(owner, name, update_wrapper(StandIn(make(original)), original))

    def when_imported(self, name: str, hook: Callable[[Any], None]) -> None:
        if name in sys.modules:
            hook(sys.modules[name])
        else:
            self._awaited.setdefault(name, []).append(hook)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._awaited:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = (each for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _NotifyingLoader(spec.loader, self._imported)  # type: ignore[assignment]
        return spec

    def _imported(self, name: str) -> None:
        for hook in self._awaited.pop(name, ()):
            try:
                hook(sys.modules[name])
            except (AttributeError, TypeError) as error:
                # A toolkit version that is built differently must still run.
                print(f"steadyframe: cannot fully watch {name}: {error}", file=sys.stderr)


class Hooks(Patches):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder

    def time_call(self, owner: object, name: str, kind: Kind, label: str) -> None:
        self.wrap(owner, name, lambda original: self.timed(original, Doing(kind, label)))

    def timed(self, function: AnyFunction, doing: Doing) -> AnyFunction:
        """`function`, with the time inside it booked as `doing`."""
        this_thread, now_ns = self.recorder.this_thread, SYSTEM_CLOCK.now_ns
        takes_events = doing.kind == "events"

        def timed_call(*args: Any, **kwargs: Any) -> Any:
            if (thread := this_thread()) is None:
                return function(*args, **kwargs)
            if takes_events:
                thread.tracker.looked(_place_of(sys._getframe().f_back))
            before = thread.tracker.switch(doing, now_ns())
            try:
                return function(*args, **kwargs)
            finally:
                thread.tracker.switch(before, now_ns())

        return timed_call


def exiting_after(finish: Callable[[], None], original: AnyFunction) -> AnyFunction:
    """For `os._exit`, which runs no `finally` and no exit handler."""

    def _exit(status: int) -> None:
        try:
            finish()
        finally:
            original(status)

    return _exit


def _place_of(call: FrameType | None) -> tuple[int, int] | None:
    # By line: the test of a `while` is compiled twice.
    return None if call is None else (id(call.f_code), call.f_lineno)


class _NotifyingLoader:
    def __init__(self, loader: Any, imported: Callable[[str], None]) -> None:
        self._loader = loader
        self._imported = imported

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        name = module.__spec__.name
        self._loader.exec_module(module)
        self._imported(name)
