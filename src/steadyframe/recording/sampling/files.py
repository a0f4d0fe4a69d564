"""Names source files without giving away who made the capture, and knows the game's own."""

import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[2]
OVERLAY = PACKAGE / "hosts" / "pygame" / "overlay.py"
RECORDING = PACKAGE / "recording"
ZONES = RECORDING / "zones.py"
DEMO = PACKAGE / "demo"
ENVIRONMENT_FOLDERS = {"site-packages", "dist-packages"}
STANDARD_LIBRARY = Path(os.__file__).resolve().parent


class File(NamedTuple):
    name: str
    own: bool
    machinery: bool
    """It starts the game, or runs between its frames or around its calls."""
    records: bool = False
    """Machinery that calls nothing on the game's behalf."""


class Files:
    def __init__(self, find_root: Callable[[], Path], search_path: Sequence[str]) -> None:
        """Own code lies under the root, which is asked for only once the game is running."""
        self._find_root = find_root
        self._search_path = search_path
        self._known: dict[str, File] = {}
        # Asking the file system is slow enough on Windows to make a frame late, so it is done
        # once a folder, and for the known ones before the first frame.
        self._resolved: Callable[[str], Path] = cache(lambda folder: Path(folder).resolve())
        self._home = self._resolved(os.path.expanduser("~"))
        for folder in search_path:
            self._resolved(folder)

    @cached_property
    def root(self) -> Path:
        return self._find_root().resolve()

    def __getitem__(self, filename: str) -> File:
        if filename not in self._known:
            self._known[filename] = self._classify(filename)
        return self._known[filename]

    def _classify(self, filename: str) -> File:
        if filename.startswith("<"):
            name = filename.rpartition("/")[2].rpartition("\\")[2]
            return File(name, False, name == "<frozen runpy>")
        folder, name = os.path.split(filename)
        path = self._resolved(folder) / name
        machinery = _under(path, PACKAGE) and path != OVERLAY and not _under(path, DEMO)
        own = (
            _under(path, self.root)
            and not ENVIRONMENT_FOLDERS.intersection(path.parts[len(self.root.parts) :])
            and not any(
                _under(path, library) and not _under(self.root, library)
                for library in (STANDARD_LIBRARY, PACKAGE)
            )
        )
        # Names are relative, and never to anything above the home directory: a capture gets
        # shared, and must not say who made it.
        folders = [self.root] if own else list(map(self._resolved, self._search_path))
        bases = [len(base.parts) for base in [*folders, self._home] if _under(path, base)]
        name = "/".join(path.parts[max(bases, default=-1) :])
        records = _under(path, RECORDING) and path != ZONES
        return File(name, own and not machinery, machinery, records)


def _under(path: Path, folder: Path) -> bool:
    # Many times faster than `is_relative_to`. Both are resolved, so case does not differ.
    return path.parts[: len(folder.parts)] == folder.parts
