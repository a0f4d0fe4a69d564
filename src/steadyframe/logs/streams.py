"""Picks the game from among the processes and swap chains of a log."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from steadyframe.core.text import plural
from steadyframe.logs.table import Table
from steadyframe.logs.terms import MS_PER_UNIT, Choices, LogError

COLUMNS = ("application", "processid", "swapchainaddress")
# With this share of the first's frames, a second process leaves no first choice at all.
RIVAL_SHARE = 2 / 3
# Nor does a second swap chain that is this much longer on screen, unless it seldom draws.
CLEARLY_LONGER, SLOWEST_GAME_FPS = 1.25, 5


class Stream(NamedTuple):
    process: tuple[str, str]
    """Its name and id."""
    swap_chain: str
    frames: int
    seconds: float

    @property
    def name(self) -> str:
        details = zip(("pid", "swap chain"), (self.process[1], self.swap_chain), strict=True)
        shown = ", ".join(f"{label} {value}" for label, value in details if value)
        return self.process[0] + f" ({shown})" * bool(shown)

    def __str__(self) -> str:
        return f"{self.name}, {plural(self.frames, 'frame')} in {self.seconds:.1f} s"


def choose(table: Table, pieces: Iterable[pl.DataFrame], unit: str | None) -> pl.DataFrame:
    """The game's rows. Never pools processes."""
    if not (keys := [name for name in COLUMNS if name in table.header.names]):
        return pl.concat(pieces)
    parts: defaultdict[tuple[str, str], list[pl.DataFrame]] = defaultdict(list)
    names: dict[tuple[str, str], tuple[tuple[str, str], str]] = {}
    # A process can gain its name late, so where there is an id, only that tells them apart.
    identity = keys[1:] if keys[:2] == [*COLUMNS[:2]] else keys
    for piece in pieces:
        # Splitting by a number, and leaving the text behind, takes half as long.
        kept = [name for name in piece.columns if name not in keys]
        numbered = piece[kept].hstack([piece[identity].hash_rows().alias("id")]).with_row_index()
        for part in numbered.partition_by("id", include_key=False):
            cells = piece.row(part["index"][-1], named=True)
            name, pid, chain = ((cells.get(key) or "").strip(' "') for key in COLUMNS)
            pid = re.sub(r"\.0$|\D", "", pid)
            if ("processid" in keys and not pid) or re.search("[^0-9a-f]", _address(chain)):
                table.skipped += len(part)
                continue
            key = pid or name, _address(chain)
            if key not in names or names[key][0][0] in ("", "<error>", "<unknown>"):
                names[key] = (name, pid), chain
            parts[key].append(part[kept])
    if not parts:
        raise LogError("no row has a usable process id and swap chain address")
    found, seconds_each = {}, MS_PER_UNIT[unit or table.choices.unit or "ms"] / 1000
    for key in parts:
        rows = pl.concat(parts[key])
        found[Stream(*names[key], len(rows), seconds_each * float(rows["ms"].sum()))] = rows
    ranked = sorted(found, key=lambda stream: -stream.frames)
    first, *rest = _candidates(ranked, table.choices)
    rivals = [other for other in rest if other.process != first.process]
    if rivals and rivals[0].frames >= RIVAL_SHARE * first.frames:
        raise LogError(f"pass --process with the game's name or pid: {_listed([first, *rivals])}")
    for other in (other for other in rest if other not in rivals):
        if CLEARLY_LONGER * first.seconds < other.seconds <= other.frames / SLOWEST_GAME_FPS:
            raise LogError(f"pass --swap-chain with the game's address: {_listed([first, other])}")
    others = tuple(str(stream) for stream in ranked if stream != first)
    counts = tuple((str(rival), rival.frames) for rival in rivals)
    table.facts |= {"subject": first.name or None, "others": others, "rivals": counts}
    return found[first]


def _candidates(streams: list[Stream], choices: Choices) -> list[Stream]:
    process, chain = choices.process, choices.swap_chain
    if process is not None:
        wanted = [each for each in streams if _bare(process) in map(_bare, each.process)]
    elif not (wanted := [each for each in streams if _bare(each.process[0]) != "dwm"]):
        raise LogError("it holds only the desktop compositor, and no game")
    wanted = [s for s in wanted if chain is None or _address(s.swap_chain) == _address(chain)]
    if not wanted:
        asked = " with swap chain ".join(filter(None, (process or "process", chain)))
        raise LogError(f"no {asked} in the log, which has {_listed(streams)}")
    return wanted


def _address(swap_chain: str) -> str:
    """Some versions pad addresses with zeros."""
    return swap_chain.casefold().removeprefix("0x").lstrip("0")


def _bare(name: str) -> str:
    return name.casefold().removesuffix(".exe")


def _listed(streams: list[Stream]) -> str:
    more = f"; and {len(streams) - 12} more" if len(streams) > 12 else ""
    return "; ".join(map(str, streams[:12])) + more
