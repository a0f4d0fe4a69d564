"""Runs the code and the commands that the manual shows."""

import inspect
import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from support import (
    BURN,
    FIXTURE,
    PRESENTMON,
    PROJECT,
    log_file,
    need,
    presentmon,
    real_time,
    script,
    simulated_capture,
    steadyframe,
)

import steadyframe as package
from steadyframe import analysis
from steadyframe.analysis.findings.advice import ADVICE

TUTORIAL = PROJECT / "docs" / "tutorial.md"
PAGES = [*sorted(PROJECT.glob("README*.md")), *sorted((PROJECT / "docs").glob("*.md"))]
GAME = """
import pygame

def find_path():
    burn(90)

pygame.display.set_mode((64, 64))
clock = pygame.time.Clock()
for frame in range(60):
    burn(2)
    if frame % 20 == 10:
        find_path()
    pygame.display.flip()
    clock.tick(60)
"""
# By the words of a command or of code: what it must print, given the files that are provided here.
PROMISES = {
    r"^steadyframe run .*game\.py": r"hitch.* in (find_path|burn) \(game\.py:\d+\)",
    r"^steadyframe explain (?!.*--json)": r"(?s)What to change.*Slowest frames\n +frame \d+ took",
    r"^steadyframe stats (?!.*--json)": r"(?s)Mean FPS +5\d\.\d\d fps.*Hitches +\d",
    r"^steadyframe stats .*--definitions": r"Frames divided by duration",
    r"^steadyframe stats .*\.csv.*--json": r'"frames": 61,',
    r"^steadyframe check (?!.*--json)": r"The budget is met",
    r"^steadyframe check .*--min-fps (?!.*--json)": r"ok +Mean FPS",
    r"^steadyframe compare (?!.*--json)": r"(?s)\AFaster: .*to 2\.00 ms.*Hitches got better",
    r"^steadyframe compare .*--before( \w+\.frames){3}": r"From 3 runs before and 3 after",
    r"^steadyframe compare .*--max-slowdown": r"Within --max-slowdown",
    r"^steadyframe (report|export) ": r"\AWrote ",
    r"^steadyframe doctor": r"steadyframe\.Loop +\d+\.\d\d",
    r"print\(result\.verdict": r"^faster -\d",
    r"print\(result\.against_limit": r"^met$",
    r"gzip\.open": r"^200 frames$",
    r"print\(.*meter\.fps": r"^\d+\.\d+ ",
    r"print\(.*low_1pct_fps": r"^20\.6",
    r"print\(all\(outcome\.met": r"^True$",
}
# How each kind of file that a command writes can be told.
CONTENTS = {
    ".speedscope.json": '"profiles": [{',
    ".json": '"name":"frame"',
    ".csv": "frame,start_ms,frametime_ms",
    ".html": "<h2>What to change</h2>",
}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def shown(language):
    """Each block, and for commands the output that the page shows after them."""
    found = []
    for page in PAGES:
        pairs = pairwise([*blocks(page), ("", "")])
        for at, ((kind, text), (next_kind, next_text)) in enumerate(pairs):
            if kind == language and page != TUTORIAL:
                output = [next_text if next_kind == "text" else ""] if kind == "console" else []
                found.append(pytest.param(text, *output, id=f"{page.stem}-{at}"))
    return found


@pytest.fixture(autouse=True)
def _files(headless):
    need("polars", "pygame")
    script(BURN, GAME)
    log_file(PRESENTMON + presentmon(), "presentmon.csv")


def provide_captures(text):
    """A run from before a change is slow and has hitches, and one from after it has neither."""
    for name in set(re.findall(r"\w+\.frames", text)):
        if f"-o {name}" in text or f'record("{name}' in text:
            continue
        if re.match(r"before|a\d", name):
            simulated_capture(name, 600, lambda index: 0.08 if index % 50 == 25 else 0.009)
        elif re.match(r"after|b\d", name):
            simulated_capture(name, 600, lambda _: 0.001)
        else:
            shutil.copy(FIXTURE, name)


def promises(text):
    return [promise for words, promise in PROMISES.items() if re.search(words, text)]


def broken_promises(text, printed):
    return [each for each in promises(text) if not re.search(each, printed, re.MULTILINE)]


def wording(line):
    """A line without what depends on the game or the machine: places, numbers and plurals."""
    line = re.sub(r"[\w.<>]+ \([\w/]+\.py(:\d+)?\)|[\w/]+\.py", "PLACE", line)
    return re.sub(r"# (hitch|frame|run)e?s\b", r"# \1", re.sub(r"[-+]?\d+([.,]\d+)*", "#", line))


@real_time
@pytest.mark.parametrize("code", shown("python"))
def test_code(code, request):
    if "tkinter" in code:
        need("tkinter")
        request.getfixturevalue("display")
    provide_captures(code)
    endless = "pygame.QUIT" in code or "mainloop" in code
    result = steadyframe("run", *["--seconds", 0.3] * endless, script(code))
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert broken_promises(code, result.stdout) == []


@real_time
@pytest.mark.parametrize(("lines", "output"), shown("console"))
def test_commands(lines, output):
    provide_captures(lines)
    printed = set()
    for line in lines.splitlines():
        words = shlex.split(line)
        result = steadyframe(*words[1:])
        assert (result.returncode, bool(result.stdout)) == (0, True), result.stderr
        assert broken_promises(line, result.stdout) == [], result.stdout
        if "--json" in words:
            assert json.loads(result.stdout)
        if "-o" in words:
            assert_is_what_its_name_says(Path(words[words.index("-o") + 1]))
        printed.update(map(wording, result.stdout.splitlines()))
    # Indented lines are about the page's own game, which is not the one that runs here.
    headings = [line for line in output.splitlines() if line[:1].strip() and line != "..."]
    assert [line for line in headings if wording(line) not in printed] == []


def assert_is_what_its_name_says(path):
    if path.suffix == ".frames":
        assert analysis.load(path).capture.complete
    else:
        mark = next(mark for end, mark in CONTENTS.items() if path.name.endswith(end))
        assert mark in path.read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_advice_that_a_page_shows_is_given(page):
    given = [text.partition("{")[0] for _, text in ADVICE.values()]
    quoted = re.findall(r"^ +Try: (.*)", page.read_text("utf-8"), re.MULTILINE)
    assert [text for text in quoted if not text.startswith(tuple(filter(None, given)))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https://)([^)#"]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    text = "".join(
        (PROJECT / "docs" / name).read_text("utf-8") for name in ("api.md", "metrics.md")
    )
    names = [*package.__all__, *analysis.__all__, *package.Stats._fields]
    for kind in (package.Loop, package.Frame, package.FpsMeter):
        names += [*dir(kind), *inspect.signature(kind).parameters]
    assert [
        name
        for name in names
        if name[0] != "_"
        and f"`{name}" not in text
        and f"{name}=" not in text
        and f"{name}(" not in text
    ] == []
