"""Numbers as spreadsheets write them, with a decimal comma or grouped thousands."""

import re

import polars as pl

from steadyframe.analysis.log import LogError
from steadyframe.analysis.readers.layouts import Header

OTHER_MARK = {".": ",", ",": "."}


def decimal_mark(header: Header) -> str:
    """From the frame-time column if that settles it, and otherwise from the whole table."""
    at = header.names.index(header.layout.frame_time[0])
    own = [row[at] for row in header.first_rows if at < len(row)]
    for cells in (own, [cell for row in header.first_rows[:20] for cell in row]):
        votes = {
            mark: sum(_proves(mark, cell) for cell in cells if mark in cell) for mark in OTHER_MARK
        }
        if any(votes.values()):
            return _unless_mangled(max(votes, key=votes.__getitem__), header)
    with_comma = next((cell for cell in own if "," in cell), None)
    if with_comma is None:
        whole_numbers = not any("." in cell for cell in own)
        return "," if whole_numbers and header.delimiter == ";" else "."
    if header.delimiter == ";" and len(header.names) > 1:
        return ","
    raise LogError(
        f"{with_comma} could have a decimal comma or grouped thousands; "
        "save the numbers with a decimal point and no grouping"
    )


def to_number(text: pl.Expr, mark: str) -> pl.Expr:
    """Null where the text is no number."""
    text = text.str.strip_chars()
    grouping = _grouping(mark)
    grouped = text.str.contains(rf"^[1-9]\d{{0,2}}({grouping}\d{{3}})+({re.escape(mark)}\d*)?$")
    digits = pl.when(grouped).then(text.str.replace_all(grouping, "")).otherwise(text)
    return digits.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)


def _unless_mangled(mark: str, header: Header) -> str:
    """A spreadsheet that expects the other mark turns 1939.5329 into 19.395.329."""
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}}){{2,}}")
    found = [cell for row in header.first_rows for cell in row if grouped.fullmatch(cell)]
    if len(found) > len(header.first_rows) / 4:
        raise LogError(
            f'"{mark}" is both the decimal mark and the grouping in {found[0]}, so a spreadsheet '
            "has changed the numbers; use the original log"
        )
    return mark


def _grouping(mark: str) -> str:
    return f"[{OTHER_MARK[mark]}' \u00a0\u202f\u2019]"


def _proves(mark: str, cell: str) -> bool:
    """Whether this number can only be read with this decimal mark."""
    escaped = re.escape(mark)
    is_number = re.fullmatch(
        rf"-?(\d+({_grouping(mark)}\d{{3}})*)?{escaped}\d+([eE][-+]?\d+)?", cell
    )
    return bool(is_number) and not re.fullmatch(rf"-?[1-9]\d{{0,2}}{escaped}\d{{3}}", cell)
