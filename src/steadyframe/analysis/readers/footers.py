"""The totals that people add below a log in a spreadsheet, which are not frames."""

import math
import re
from collections import Counter

import polars as pl

from steadyframe.analysis.readers.layouts import Header, cells_of

MOST_FOOTERS = 8
TAIL = 4096
LABEL = re.compile(r"(?i)(grand )?(totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?):?")
# A spreadsheet saves a sum as it shows it, rounded, and a mean may stand above it.
SUM_TOLERANCE = 0.005
# Among fewer frames, a real one may well equal the sum of the rest.
FEWEST_SUMMED = 20


def without_labelled(data: bytes, header: Header) -> tuple[bytes, int]:
    """The end of a file without its footers, and how many there were.

    Their first cell is no number though its column holds numbers, or is a word such as
    "Average" that no other row nearby starts with.
    """
    lines = data[-TAIL:].splitlines(keepends=True)
    rows = [cells_of(line.decode(errors="replace"), header.delimiter) for line in lines]
    labels = Counter(row[0] for row in rows if row)
    is_numbered = _is_numbered(header)
    length, count = len(data), 0
    for line, row in zip(reversed(lines), reversed(rows), strict=True):
        if any(row):
            is_named = labels[row[0]] == 1 and LABEL.fullmatch(row[0])
            if not is_named and not (is_numbered and not row[0][:1].isdigit()):
                break
            count += 1
        length -= len(line)
    return (data[:length], count) if 0 < count <= MOST_FOOTERS else (data, 0)


def without_sum(
    rows: pl.DataFrame, header: Header, earlier_sum: float, earlier_rows: int
) -> pl.DataFrame:
    """The last rows of a file, up to one whose first column is the sum of all above it."""
    has_own_number = header.names[0] not in header.layout.frame_time and _is_numbered(header)
    if header.layout.family != "plain" or has_own_number:
        return rows  # The other cells tell a frame from a footer.
    values = rows.to_series()
    for at in range(max(0, len(rows) - MOST_FOOTERS, FEWEST_SUMMED - earlier_rows), len(rows)):
        total = earlier_sum + float(values[:at].sum())
        if total and math.isclose(values[at], total, rel_tol=SUM_TOLERANCE):
            return rows[:at]
    return rows


def _is_numbered(header: Header) -> bool:
    body = header.first_rows[:-MOST_FOOTERS]
    return bool(body) and all(row[0][:1].isdigit() for row in body)
