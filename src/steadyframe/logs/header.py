"""The first lines of a file, any of which may be its header, and what column names say."""

import csv
import json
import re
from functools import cached_property
from typing import NamedTuple

from steadyframe.logs.terms import IntervalKind, LogError

# How far down a header may sit, below titles and comments; and how many rows show the style.
LEADING_LINES = 200
ALIASES = {"pid": "processid", "process": "application", "processname": "application"}
UNITS = {
    "s": "s|sec(ond)?s?",
    "ms": "ms(ecs?)?|millis(econds?)?",
    "us": "[uμ]s(ecs?)?|micros(econds?)?",
    "ns": "ns(ecs?)?|nanos(econds?)?",
}
REFUSED = {
    r"\A\s*\Z": "the file is empty",
    r"\APK\x03\x04": "a zip archive or workbook, not a frame-time log; save the sheet as CSV",
    r"\A.{0,255}[\x00-\x08]": "a binary file, not a frame-time log",
    r'\A\s*\{.*"Runs"\s*:': "CapFrameX JSON, which is not supported; export it as CSV",
    r'\A\s*[{[].*"(traceEvents|ph)"\s*:': "a Chrome trace, which defines no frame times",
    r'\A\s*(\{|\[\s*([{["\]]|[\d.]+\s*,\s*\d))': "JSON, not a CSV log or a capture",
    r"Hardware monitoring log": "an MSI Afterburner log: samples, not frames; use PresentMon",
    r"\A(np\.float64|[ \d.,eE+()-])+\s*\Z": "a PsychoPy log; put one value a line, under dt_s",
}


class Layout(NamedTuple):
    name: str
    interval_kind: IntervalKind
    frame_time: tuple[str, ...]
    """The columns that add up to the frame time, named as `simplified` gives them."""
    also_has: tuple[str, ...] = ()
    timestamps: str = ""
    """The column whose steps are the frame times, if there is no other."""


class Line:
    """A line, read as a header. `below` are the lines after it, `number` counts from 1."""

    def __init__(self, text: str, number: int, below: list[str], encoding: str | None) -> None:
        self.number, self.below, self.encoding = number, below, encoding
        # A comma may as well be part of a name, as in "Frame time, ms", so it counts for less.
        # In a single column it can only be part of a number.
        marks = re.findall("[;,\t|]", text)[:8]  # Later names may be a user's, and hold any mark.
        self.delimiter = max(";,\t|", key=lambda mark: marks.count(mark) / (1 + 2 * (mark == ",")))
        self.cells = [] if text.startswith("//") else self.split(text)

    @cached_property
    def names(self) -> list[str]:
        names = [ALIASES.get(name, name) for name in map(simplified, self.cells)]
        return ["index", *names[1:]] if self.cells[:1] == [""] else names  # As pandas writes it.

    def split(self, text: str) -> list[str]:
        cells = next(csv.reader([text[:100_000]], delimiter=self.delimiter, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [cells for cells in map(self.split, self.below) if any(cells)]

    def column(self, name: str) -> list[str]:
        at = self.names.index(name)
        return [row[at] for row in self.rows if at < len(row)]

    def values(self, name: str) -> list[float]:
        cells = (cell.replace(",", ".") for cell in self.column(name))
        return [float(cell) for cell in cells if re.fullmatch(r"\d+\.?\d*([eE][-+]?\d+)?", cell)]

    def cell(self, name: str) -> str:
        """The name as the file spells it."""
        return self.cells[self.names.index(name)]

    def unit(self, name: str) -> str | None:
        found = {unit_of(word) for word in words(self.cell(name))} - {None}
        return found.pop() if len(found) == 1 else None


def leading_lines(head: bytes) -> list[Line]:
    """Their `encoding` is None for UTF-8 with line feeds, which Polars reads as it is."""
    encoding = json.detect_encoding(head)
    text = head.decode(encoding, "replace")
    for pattern, reason in REFUSED.items():
        if re.search(pattern, text, re.DOTALL):
            raise LogError(reason)
    is_plain = encoding.startswith("utf-8") and not re.search(r"\r[^\n]", text)
    lines = re.split(r"\r\n?|\n", text, maxsplit=2 * LEADING_LINES)
    return [
        Line(line, at, lines[at : at + LEADING_LINES], None if is_plain else encoding)
        for at, line in enumerate(lines[:LEADING_LINES], 1)
    ]


def simplified(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """`FrameTime(ms)` gives frame, time, ms. An undecodable byte stays: it may have been a µ."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()
    return re.findall(r"(?:[^\W_]|\ufffd)+", re.sub(r"(?<=time)(?=[mun]s\b)", " ", spaced))


def unit_of(word: str) -> str | None:
    return next((unit for unit, pattern in UNITS.items() if re.fullmatch(pattern, word)), None)
