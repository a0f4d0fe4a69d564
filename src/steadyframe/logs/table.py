"""Reads the wanted columns of a delimited file in pieces, leaving out damaged rows and totals."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from steadyframe.core.text import plural
from steadyframe.logs import clock
from steadyframe.logs.header import LEADING_LINES, Layout, Line
from steadyframe.logs.numbers import NUMBER, decimal_mark, median, to_number, to_seconds
from steadyframe.logs.terms import MS_PER_UNIT, Choices, Doubt, Fields, LogError

# Pieces keep memory flat, and confine the careful path to where it is needed.
PIECE = 1 << 23
READERS = 2
MOST_ROWS = 100_000_000
# Above any real value: the year 2286, in nanoseconds.
LARGEST_NUMBER = 1e19
# A median outside this range, 0.5 to 20,000 fps, is taken for a mistake in the unit.
SHORTEST_MS, LONGEST_MS = 0.05, 2000
# The most lines that one quoted cell, such as a note, is taken to span.
LONGEST_NOTE = 20
TOTAL = r"(?i)((grand |sub)?totals?|sum|count|average|avg|mean|median|std?ev|(min|max)(imum)?):?"
Progress = Callable[[float], None]


class Table:
    def __init__(
        self, path: Path, header: Line, layout: Layout, choices: Choices, progress: Progress
    ) -> None:
        if not header.rows:
            raise LogError("the log has a header but no frames")
        self._path, self.header, self.layout, self._progress = path, header, layout, progress
        self.clock = clock.find(header, layout.frame_time, layout.timestamps)
        self.choices, self.skipped = choices, 0
        self.facts: Fields = {"format": layout.name, "interval_kind": layout.interval_kind}
        self.warnings: list[str] = []
        # OCAT's rows after the first are shorter than its header, so they say what a whole one is.
        widths = [len(row) for row in header.rows[layout.name == "OCAT" :] or header.rows]
        self._usual, named = max(widths, key=widths.count), len(header.names)
        self._widths = {self._usual, named}
        if sum(any(row[named:]) for row in header.rows) > len(header.rows) / 2:
            raise LogError("the rows have more cells than the header, as decimal commas can cause")

    def keep(self, rows: pl.DataFrame, is_frame: pl.Series) -> pl.DataFrame:
        self.skipped += len(rows) - int(is_frame.sum())
        return rows.filter(is_frame)

    def in_ms(self, values: pl.Series, stated: str | None) -> pl.Series:
        """The file's own unit wins, unless it cannot be right."""
        if not (typical := median(values)):
            rounded = "most frame times are 0; if they were rounded, log more decimals"
            raise LogError(rounded if values.sum() else "every frame time is 0")
        possible = [u for u, ms in MS_PER_UNIT.items() if SHORTEST_MS <= typical * ms <= LONGEST_MS]
        asked = self.choices.unit
        if stated in possible and asked not in (None, stated):
            self.warnings.append(f"its times say they are in {stated}: --unit {asked} is not used")
        if unit := stated if stated in possible else asked:
            return values * MS_PER_UNIT[unit]
        cause = f"its times are unlikely to be in {stated}" if stated else "its times name no unit"
        hints = (f"--unit {u} if a frame takes {typical * MS_PER_UNIT[u]:.4g} ms" for u in possible)
        raise LogError(f"{cause}; pass {', or '.join(hints) or '--unit'}")

    def fields(self, ms: pl.Series, doubt: Doubt | None = None, **more: Any) -> Fields:
        if not ms.sum():
            raise LogError("every frame time is 0")
        if self.skipped:
            rows = plural(self.skipped, "row")
            self.warnings.insert(0, f"skipped {rows}: damaged, cut off, a total or with no time")
        # The logs' own clocks differ in name, unit and precision; frame times add up safely.
        columns = {"frametime_ms": ms.rechunk(), "start_ms": ms.shift(fill_value=0.0).cum_sum()}
        faults = {"skipped": self.skipped, "warnings": tuple(self.warnings)}
        facts = self.facts | {"doubt": doubt} if doubt else self.facts
        return facts | columns | faults | more

    def pieces(self, numbers: Sequence[str], texts: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """The rows that have all `numbers`, of which the first is named `ms` whatever its unit.

        They also hold those `texts` that exist, and `clock`.
        """
        names, self._numbers, rows = self.header.names, ["ms", *numbers[1:]][: len(numbers)], 0
        wanted = dict(zip([*self._numbers, *texts], [*numbers, *texts], strict=True))
        wanted |= {"clock": self.clock.name} if self.clock.name else {}
        self._wanted = {key: names.index(name) for key, name in wanted.items() if name in names}
        with self._in_utf8() as (path, leading), ThreadPoolExecutor(READERS) as pool:
            edges = _edges(path, leading)
            parsed = pool.map(partial(self._read, path, edges[-1]), edges[:-1], edges[1:])
            for end, (piece, skipped) in zip(edges[1:], parsed, strict=True):
                self._progress(end / edges[-1])
                self.skipped += skipped
                if (rows := rows + len(piece)) > MOST_ROWS:
                    raise LogError(f"more than the limit of {MOST_ROWS:,} rows")
                if self.clock.is_time_of_day:
                    piece = piece.with_columns(clock=to_seconds(piece["clock"]))
                elif not self.clock.name:
                    piece = piece.with_columns(clock=pl.lit(None, pl.Float64))
                yield piece
        if not rows:
            columns = " and ".join(numbers) or self.clock.name
            raise LogError(f"none of its {self.skipped:,} rows has a plain number under {columns}")

    @contextmanager
    def _in_utf8(self) -> Iterator[tuple[Path, int]]:
        """The file, or a copy that Polars can read, and the number of lines above its rows."""
        if not self.header.encoding:
            yield self._path, self.header.number
            return
        source = self._path.open(encoding=self.header.encoding, errors="replace")
        with source, TemporaryDirectory() as folder:
            with Path(folder, "log").open("w", encoding="utf-8", newline="") as copy:
                copy.write("\n")
                shutil.copyfileobj(source, copy)
            yield Path(copy.name), self.header.number + 1

    def _read(self, path: Path, size: int, start: int, end: int) -> tuple[pl.DataFrame, int]:
        """The usable rows, and how many were not."""
        with path.open("rb") as file:
            # From the line feed before, since Polars looks for compression in the first bytes.
            data = file.read(end - file.seek(start - 1))
        data, dropped = self._without_ending(data) if end == size else (data, 0)
        has_number_clock = bool(self.clock.name) and not self.clock.is_time_of_day
        numbers = self._numbers + ["clock"] * has_number_clock
        usable = pl.all_horizontal(True, pl.col(self._numbers).is_between(0, LARGEST_NUMBER))
        sample = "".join(self.header.below)
        has_points = self.header.delimiter == "," or ("." in sample and "," not in sample)
        if (has_points or len(self.header.names) == 1) and b'"' not in data:
            # The fast path holds if every row is whole and plainly written.
            width = max(self._usual, max(self._wanted.values()) + 1)
            piece = self._parse(data, width + 1, numbers, last=width - 1, beyond=width)
            is_whole = piece["beyond"].null_count() == len(piece)
            if is_whole and not any(piece[name].null_count() for name in (*numbers, "last")):
                kept = piece[list(self._wanted)].filter(usable)
                return kept, dropped + len(piece) - len(kept)
        whole, lines = self._whole_rows(data.decode(errors="replace"))
        piece = self._parse(f"\n{whole}".encode(), max(self._widths), [])
        if has_number_clock:  # A unit beside each value must not hide the clock.
            piece = piece.with_columns(pl.col("clock").str.strip_chars_end(" mnsuµ"))
        if numbers:
            marked = piece[numbers[0]].str.extract(r"\S*[.,]\S*", 0).drop_nulls()
            mark = decimal_mark(self.header, marked.head(LEADING_LINES).to_list())
            piece = piece.with_columns(to_number(pl.col(n), mark) for n in numbers).filter(usable)
        return piece, dropped + lines - len(piece)

    def _parse(self, data: bytes, width: int, numbers: list[str], **extra: int) -> pl.DataFrame:
        wanted = {name: str(at) for name, at in (self._wanted | extra).items()}
        floats = {wanted[name]: pl.Float64 for name in numbers}
        # Polars 1 does this unasked, and has no such options.
        uneven_rows: dict[str, Any] = {"missing_columns": "insert", "extra_columns": "ignore"}
        if pl.__version__.startswith("1."):
            uneven_rows = {}
        table = pl.scan_csv(
            data,
            has_header=False,
            skip_lines=1,
            schema={str(at): floats.get(str(at), pl.String) for at in range(width)},
            separator=self.header.delimiter,
            quote_char=None if extra else '"',
            encoding="utf8-lossy",
            ignore_errors=True,
            truncate_ragged_lines=True,
            raise_if_empty=False,
            **uneven_rows,
        )
        return table.select(pl.col(at).alias(name) for name, at in wanted.items()).collect()

    def _whole_rows(self, text: str) -> tuple[str, int]:
        """The rows with the right number of cells, and how many rows there were in all."""
        lines, mark, widest = re.split(r"\r\n?|\n", text), self.header.delimiter, max(self._widths)
        for first, last in pairwise([at for at, line in enumerate(lines) if line.count('"') % 2]):
            if lines[first] and last - first < LONGEST_NOTE:
                # Two stray quotes must not swallow the rows between them.
                spans = (" ".join(lines[first : last + 1]), *lines[first + 1 : last])
                is_row = [len(self.header.split(span)) in self._widths for span in spans]
                if is_row[0] and not any(is_row[1:]):
                    lines[first : last + 1] = [spans[0]] + [""] * (last - first)
        rows = pl.Series(lines)
        rows = rows.filter(rows.str.strip_chars(f' \t"\x1a{mark}') != "")
        cell = f'( *"([^"]|"")*" *|[^"{mark}]*)'
        # Empty cells past the end are a spreadsheet's padding.
        short, full = (f"([{mark}]{cell}){{{n - 1}}}" for n in (min(self._widths), widest))
        whole = rows.filter(rows.str.contains(f'^{cell}({short}|{full}([{mark}][ "]*)*)$'))
        return whole.str.join("\n").item(), len(rows)

    def _without_ending(self, data: bytes) -> tuple[bytes, int]:
        """Drops labelled totals, and a last row that is cut inside its last number."""
        lines, rows, dropped = data.rsplit(b"\n", LEADING_LINES), self.header.rows, 0
        last = "".join(self.header.split(lines[-1].decode(errors="replace").split("\r")[0])[-1:])
        decimals = {len(re.sub(r"^\d*[.,]?", "", row[-1])) for row in rows[:-1]}
        is_short = len(decimals) == 1 and len(re.sub(r"^\d*[.,]?", "", last)) < min(decimals)
        if is_short and len(rows) > 10 and last[:1].isdigit():
            lines, dropped = lines[:-1], 1
        labels = {row[0] for row in rows[: len(rows) // 2]}
        is_numbered = labels and all(map(NUMBER.fullmatch, labels))
        while lines and not re.search(b"\r.|\n", lines[-1]) and lines[-1].count(b'"') % 2 == 0:
            label, *cells = self.header.split(lines[-1].decode(errors="replace")) or [""]
            is_named_so = re.fullmatch(TOTAL, label) and label not in labels
            is_total = not re.match(r"[-\d.]+($|[^%\d.])", label) if is_numbered else is_named_so
            if (label or any(cells)) and not is_total:
                break
            lines, dropped = lines[:-1], dropped + bool(label or any(cells))
        return b"\n".join(lines) or b"\n", dropped


def _edges(path: Path, leading: int) -> list[int]:
    """Where pieces of whole lines begin and end."""
    with path.open("rb") as file:
        edges, size = [sum(map(len, islice(file, leading)))], path.stat().st_size
        while edges[-1] < size:
            edges.append(min(size, file.seek(edges[-1] + PIECE) + len(file.readline(PIECE))))
    return edges
