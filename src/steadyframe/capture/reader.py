"""Unpacks a `.frames` file into lines for the codec."""

import gc
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from steadyframe.capture.codec import FORMAT, decode
from steadyframe.capture.model import Capture, CaptureError
from steadyframe.capture.writer import GZIP

CHUNK = 1 << 12
# About two days at 240 fps.
LARGEST_FILE = 1 << 30
LONGEST_LINE = 8 << 20
# Real captures unpack to about five times their size, and those of a fake clock to forty.
MOST_EXPANSION = 200
SIGNATURE = f'{{"format":"{FORMAT}"'.encode()
DAMAGE = (zlib.error, ValueError, LookupError, TypeError, OverflowError, RecursionError)


def is_capture(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a capture, even a cut or damaged one."""
    try:
        start = zlib.decompressobj(GZIP).decompress(head, len(SIGNATURE))
    except zlib.error:
        return False
    return len(head) > 1 and SIGNATURE.startswith(start)


def read_capture(path: Path) -> Capture:
    """Raises CaptureError or OSError. A file that was cut off opens up to the cut."""
    with path.open("rb") as file:
        head = file.read(CHUNK)
        if not is_capture(head):
            raise CaptureError("not a steadyframe capture" if head else "the file is empty")
        if file.seek(0, 2) > LARGEST_FILE:
            raise CaptureError(f"larger than the limit of {LARGEST_FILE >> 30} GiB for a capture")
        file.seek(0)
        collecting = gc.isenabled()
        gc.disable()  # Reading makes no cycles, and looking for them would double its time.
        try:
            return decode(json.loads(line) for line, _ in _lines(file))
        except DAMAGE as error:
            raise CaptureError(f"the capture is damaged before byte {file.tell():,}") from error
        except MemoryError:
            raise CaptureError("the capture does not fit in memory") from None
        finally:
            if collecting:
                gc.enable()


def drop_cut_line(path: Path) -> None:
    """A process that is killed as it writes leaves part of a line, which nothing may follow."""
    with path.open("r+b") as file:
        file.truncate(max((end for _, end in _lines(file)), default=0))


def _lines(file: BinaryIO) -> Iterator[tuple[bytearray, int]]:
    """Each whole line, and where in the file it ends."""
    member, line, unpacked = zlib.decompressobj(GZIP), bytearray(), 0
    while data := member.unused_data or file.read(CHUNK):
        if member.eof:
            member = zlib.decompressobj(GZIP)
        piece = member.decompress(data)
        line += piece
        unpacked += len(piece)
        if len(line) > LONGEST_LINE or unpacked > LONGEST_LINE + MOST_EXPANSION * file.tell():
            raise CaptureError("the capture is damaged: it unpacks to more than any recording does")
        if member.eof:
            yield line, file.tell() - len(member.unused_data)
            line = bytearray()
