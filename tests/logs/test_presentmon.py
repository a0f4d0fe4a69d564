"""Frame generation, and logs of several programs."""

from itertools import accumulate

import pytest
from support import PRESENTMON, TIMES, cli, cli_json, log_file, presentmon, refusal

from steadyframe.analysis import LogError, compare, load


@pytest.mark.parametrize(
    ("columns", "generated", "own"),
    [
        ("FrameType,FrameTime", 0, 1),
        ("FrameType,MsBetweenPresents", 1, 1),
        ("FrameType,MsBetweenPresents", 0.125, 0.75),
        ("Other,MsBetweenPresents", 0, 1),
    ],
    ids=["zeros", "copies", "presents of their own", "zeros with no type"],
)
def test_generated_frames_are_counted_apart(columns, generated, own):
    kinds = [("AMD AFMF", generated), ("Intel XeSS-FG", generated), ("Application", own)]
    rows = (f"a.exe,1,0x1,{kind},{ms * share}\n" for ms in TIMES for kind, share in kinds)
    path = log_file(f"Application,ProcessID,SwapChainAddress,{columns}\n" + "".join(rows))
    assert list(load(path).frametime_ms) == TIMES
    figures = cli_json("stats", path)
    assert (figures["hitches"], figures["generated_frames"]) == (1, 2 * len(TIMES))
    assert "122 frames from frame generation" in cli("stats", path).stdout


def test_a_verdict_needs_the_process_if_a_second_program_could_be_judged():
    overlay = presentmon([16] * 180, "overlay.exe", 7)
    path = log_file(PRESENTMON + overlay + presentmon([50] * 30))
    assert "pass --process" in refusal("check", path, "--min-fps", 45)
    assert "game.exe" in refusal("compare", path, path)
    with pytest.raises(LogError, match="--process"):
        compare([load(path)], [load(path)])
    assert cli("check", path, "--min-fps", 45, "--process", "game").exit_code == 1
    assert "--process" in cli("stats", path).stdout


def test_the_compositor_and_a_program_of_few_frames_are_no_rivals():
    others = presentmon([8] * 500, "dwm.exe", 1) + presentmon([99] * 29, "chat.exe", 2)
    result = cli("check", log_file(PRESENTMON + others + presentmon()), "--min-fps", 45)
    assert (result.exit_code, "using game.exe" in result.stderr) == (0, True)


def timed(clock="TimeInSeconds", per_ms=0.001, times=TIMES):
    rows = [f"{at * per_ms},{ms}\n" for at, ms in zip(accumulate(times), times, strict=True)]
    return f"{clock},MsBetweenPresents\n", rows


CLOCKS = [("TimeInSeconds", 0.001), ("TimeInSeconds", 1), ("TimeInMs", 1), ("TimeInQPC", 10_000)]


@pytest.mark.parametrize("clock", CLOCKS)
def test_where_many_rows_are_missing_the_clock_times_the_frames(clock):
    header, rows = timed(*clock)
    path = log_file(header + "".join(rows[::2]))
    assert cli_json("stats", path)["duration_s"] == pytest.approx(sum(TIMES) / 1000)
    assert [cli("check", path, "--min-fps", fps).exit_code for fps in (25, 45)] == [0, 1]
    assert "frames are missing" in refusal("check", path, "--max-hitches", 9)


@pytest.mark.parametrize("clock", [*CLOCKS, ("TimeInQPC", 2728), ("TimeInQPC", 24_000)])
def test_a_missing_hitch_is_no_pass(clock):
    header, rows = timed(*clock)
    assert load(log_file(header + "".join(rows))).doubt is None
    path = log_file(header + "".join(rows[:40] + rows[41:]))
    assert "a gap at 0.657 s" in refusal("check", path, "--max-hitches", 0)


def test_one_damaged_row_among_ordinary_frames_is_no_gap():
    header, rows = timed()
    path = log_file(header + "".join([*rows[:9], "x\n", *rows[10:]]))
    assert cli("check", path, "--max-hitches", 1).exit_code == 0
