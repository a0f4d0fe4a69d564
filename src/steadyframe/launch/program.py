"""Runs a script or module in this process, as `python` itself would."""

import builtins
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, TracebackType
from typing import NamedTuple

# Loaded before a script's folder is on the path, so `python` too would not let it shadow them.
START_UP_MODULES = {"__main__", "abc", "codecs", "encodings", "io", "os", "site", "stat", "time"}
OWN_PACKAGES = tuple(
    f"steadyframe.{name}" for name in ("launch", "recording", "replay", "toolkits")
)


class Program(NamedTuple):
    target: str
    """The script's path or the module's name."""
    is_module: bool
    arguments: Sequence[str]

    @property
    def path(self) -> Path:
        """The script, or the module's name in the current folder."""
        return Path(self.target).resolve()

    def home(self) -> tuple[Path, str]:
        """The folder of its main module, if that is here, and the package that this is in."""
        path = Path(*self.target.split(".")).resolve() if self.is_module else self.path
        if path.is_dir():
            return path, self.target * self.is_module
        return path.parent, self.target.rpartition(".")[0] * self.is_module

    def exists(self) -> bool:
        if not self.is_module:
            return os.path.exists(self.target)
        top_level = self.target.partition(".")[0]
        here = [] if sys.flags.safe_path else [os.getcwd()]
        return bool(top_level) and bool(
            PathFinder.find_spec(top_level, here) or find_spec(top_level)
        )

    def run(self) -> None:
        """Whatever ends the program passes through, for the interpreter to report and exit on."""
        self._set_path()
        _forget_shadowed_modules(Path(sys.path[0]))
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__builtins__=builtins)
        if sys.version_info < (3, 14):
            vars(main).update(__annotations__={})
        if sys.version_info < (3, 15):
            vars(main).update(__cached__=None)
        sys.argv = ["-m" if self.is_module else self.target, *self.arguments]
        # The interpreter's own entry for `-m`, and for folders and zip files.
        run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
        try:
            if self.is_module:
                run_as_main(self.target)
            elif self._is_package():
                run_as_main("__main__", alter_argv=False)
            else:
                file = os.path.abspath(self.target)
                loader = SourceFileLoader("__main__", file)
                vars(main).update(__file__=file, __loader__=loader)
                exec(compile(loader.get_data(file), file, "exec", dont_inherit=True), vars(main))
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and isinstance(error, SystemExit):
                raise SystemExit from None  # The Ctrl-C by which `--seconds` ends a loop.
            _report_without_our_frames(error)
            raise

    def _is_package(self) -> bool:
        """A folder or a zip file, which holds a `__main__.py`."""
        if self.target.endswith((".py", ".pyw")) and os.path.isfile(self.target):
            return False
        from pkgutil import get_importer  # Slow to import.

        return get_importer(self.target) is not None

    def _set_path(self) -> None:
        if self.is_module:
            first = os.getcwd()
        elif self._is_package():
            first = os.path.abspath(self.target)
        else:
            first = str(Path(self.target).resolve().parent)
        if not sys.flags.safe_path:
            sys.path[0] = first


def main_folder(started_in: Path) -> Path:
    """The folder of the running program."""
    # Pygame Zero overwrites the game's `__file__`.
    if loaders := sys.modules.get("pgzero.loaders"):
        return started_in / str(loaders.root)
    return (started_in / getattr(sys.modules["__main__"], "__file__", "unknown")).parent


def _forget_shadowed_modules(folder: Path) -> None:
    """A game's `select.py` or `rich/` must be found, though the profiler loaded the real one."""
    tops = {name.partition(".")[0] for name in sys.modules}
    tops -= {*START_UP_MODULES, *sys.builtin_module_names, "steadyframe"}
    present = {entry.removesuffix(".py") for entry in os.listdir(folder)} if folder.is_dir() else ()
    for top in tops.intersection(present):
        ours = Path(getattr(sys.modules.get(top), "__file__", None) or "")
        theirs = [folder / f"{top}.py", folder / top / "__init__.py"]
        if ours not in theirs and any(path.is_file() for path in theirs):
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]


def _report_without_our_frames(error: BaseException) -> None:
    report = sys.excepthook
    traceback = _trimmed(error.__traceback__)

    def excepthook(kind: type[BaseException], value: BaseException, _: object) -> None:
        sys.excepthook = report
        report(kind, value.with_traceback(traceback), traceback)

    sys.excepthook = excepthook


def _trimmed(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback is not None:
        names = traceback.tb_frame.f_globals
        if not str(names.get("__name__")).startswith(OWN_PACKAGES):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback
