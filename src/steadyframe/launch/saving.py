"""The capture of a watched run: the parent writes its first line and its last."""

import os
from contextlib import closing, suppress
from pathlib import Path

from steadyframe.capture import codec
from steadyframe.capture.model import CaptureError, Ending, Stacks
from steadyframe.capture.reader import drop_cut_line, read_capture
from steadyframe.capture.writer import CaptureWriter
from steadyframe.recording.unwritten import missing_lines


def add_last_frames(path: Path, unwritten: Path) -> None:
    """For a game that ended with no chance to finish its capture."""
    with suppress(CaptureError, OSError):  # Whoever ends or reads the capture reports these.
        drop_cut_line(path)
        capture = read_capture(path)
        with closing(CaptureWriter(path, "ab")) as writer:
            for line in missing_lines(unwritten, capture):
                writer.write(writer.encoder.completed(line, Stacks(), {}))


class CaptureFile:
    """A file that exists is replaced only by `keep()`. Every method may raise OSError."""

    def __init__(self, path: Path, program: Path) -> None:
        self._path = self.draft = path.resolve()
        if os.path.exists(path):
            self.draft = self._path.with_name(f"{path.stem}.{os.getpid()}.new{path.suffix}")
        CaptureWriter.start(self.draft, program).close()

    def end(self, ending: Ending) -> None:
        if (ending.status or ending.forced) and self.draft.stat().st_size:
            with suppress(CaptureError):
                drop_cut_line(self.draft)
        writer = CaptureWriter(self.draft, "ab")
        writer.write(codec.end(ending))
        writer.close()

    @property
    def replaces(self) -> bool:
        return self.draft != self._path

    def keep(self) -> None:
        self.draft.replace(self._path)

    def discard(self) -> None:
        self.draft.unlink(missing_ok=True)
