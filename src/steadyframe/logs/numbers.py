"""Numbers as people write them: in any unit, with a decimal comma, or as a time of day."""

import re
from typing import cast

import polars as pl

from steadyframe.logs.header import Line
from steadyframe.logs.terms import LogError

NUMBER = re.compile(r"-?\d[\d.,]*([eE][-+]?\d+)?")
TIME_OF_DAY = r"(?:(\d+):)?(\d\d):(\d\d(?:[.,]\d+)?)(?: ?([-+])(\d\d):?(\d\d))?"
GROUPING = {".": "[,' \u00a0\u202f\u2019]", ",": "[.' \u00a0\u202f\u2019]"}


def median(values: pl.Series) -> float:
    return cast(float, values.median() or 0.0)


def decimal_mark(header: Line, own: list[str]) -> str:
    """From a column's `own` cells that have a mark, or else from the first rows."""
    marked = list(filter(NUMBER.fullmatch, own))
    with_comma = [cell for cell in marked if "," in cell]
    # Between commas, a quoted "3,4" is far more often text than a decimal comma.
    is_usual = header.delimiter == "," and marked and not with_comma
    for cells in (own, [] if is_usual else [cell for row in header.rows[:20] for cell in row]):
        votes = {mark: sum(_proves(mark, c) for c in cells if mark in c) for mark in GROUPING}
        if any(votes.values()):
            return _unless_mangled(max(votes, key=votes.__getitem__), header)
    # Spreadsheets write semicolons where the comma is the decimal mark and the point groups.
    has_semicolons = header.delimiter == ";" and len(header.names) > 1
    if with_comma and has_semicolons:
        return ","
    is_late = marked and "." not in "".join(header.below)
    if with_comma or (has_semicolons and is_late):
        raise LogError(
            f"{(with_comma or marked)[0]} could have a decimal {'comma' if with_comma else 'point'}"
            " or grouped thousands; save it with commas between cells, points and no grouping"
        )
    return "."


def to_number(text: pl.Expr, mark: str) -> pl.Expr:
    """Null where the text is no number."""
    text, group = text.str.strip_chars(), GROUPING[mark]
    is_grouped = text.str.contains(rf"^[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?$")
    digits = pl.when(is_grouped).then(text.str.replace_all(group, "")).otherwise(text)
    return digits.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)


def to_seconds(text: pl.Series) -> pl.Series:
    """Since midnight. The date, which is written in too many ways, is left out."""
    parts = text.str.extract_groups(TIME_OF_DAY).struct.unnest()
    hour, minute, second, _, zone_hour, zone_minute = (
        part.str.replace(",", ".").cast(pl.Float64, strict=False) for part in parts
    )
    zone = (3600 * zone_hour + 60 * zone_minute) * (1 - 2 * (parts["4"] == "-").cast(pl.Int8))
    return 3600 * hour.fill_null(0) + 60 * minute + second - zone.fill_null(0)


def _unless_mangled(mark: str, header: Line) -> str:
    """A spreadsheet that expects the other mark turns 1939.5329 into 19.395.329."""
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}}){{2,}}")
    found = [cell for row in header.rows for cell in row if grouped.fullmatch(cell)]
    if len(found) > len(header.rows) / 4:
        raise LogError(f"a spreadsheet has changed numbers such as {found[0]}; use the original")
    return mark


def _proves(mark: str, cell: str) -> bool:
    """Whether this number can only be read with this decimal mark."""
    is_number = re.fullmatch(rf"-?(\d+({GROUPING[mark]}\d{{3}})*)?[{mark}]\d+([eE][-+]?\d+)?", cell)
    return bool(is_number) and not re.fullmatch(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}", cell)
