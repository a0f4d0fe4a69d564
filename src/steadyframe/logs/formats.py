"""Recognises a log by its content, and hands it to the reader of its format."""

from collections.abc import Callable
from pathlib import Path

from steadyframe.logs import exported, mangohud, plain, presentmon
from steadyframe.logs.header import Layout, leading_lines, simplified
from steadyframe.logs.table import Table
from steadyframe.logs.terms import Choices, Fields, LogError

# The first layout that fits wins.
READERS: dict[Layout, Callable[[Table], Fields]] = {
    layout: module.read for module in (exported, mangohud, presentmon) for layout in module.LAYOUTS
}
# Columns that mark a file as something else, and what to say.
REFUSED = {
    "01minfps": "a MangoHud summary, not a frame log; use the file without _summary in its name",
    "timestamp logname": "a FrameView summary, not a frame log; use the run's _Log.csv",
    "duration totalframes": "a PresentMon summary; use the file without -stats in its name",
    "file applicationname": "an OCAT summary, not a frame log; use the run's OCAT-*.csv",
    "frames timems min max avg": "a FRAPS summary, not a frame log; use its frametimes.csv",
    "msbetweenapppresents": "an OCAT VR capture, which is not supported",
    "fps cpuload elapsed": "a MangoHud log from before 0.6, which has no frame times",
}


def read(path: Path, head: bytes, choices: Choices, progress: Callable[[float], None]) -> Fields:
    lines = leading_lines(head)
    for line in lines:
        for layout, reader in READERS.items():
            if set(layout.frame_time + layout.also_has) <= set(line.names):
                if choices.column and (simplified(choices.column),) != layout.frame_time:
                    raise LogError(f"a {layout.name} log has its own frame time; drop --column")
                return reader(Table(path, line, layout, choices, progress))
        if "swapchainaddress" in max(line.names, key=len, default="")[1:]:
            raise LogError("a spreadsheet has saved each row as a single cell; use the original")
        for columns, reason in REFUSED.items():
            if set(columns.split()) <= set(line.names):
                raise LogError(reason)
    return plain.read(Table(path, *plain.find_header(lines, choices.column), choices, progress))
