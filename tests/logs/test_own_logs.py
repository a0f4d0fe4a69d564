"""What a game logs by hand, and every log's rows against its own clock."""

from datetime import UTC, datetime, timedelta, timezone
from itertools import accumulate

import pytest
from support import TIMES, cli, cli_json, log_file, mangohud, refusal

from steadyframe.analysis import load

STAMPS = list(accumulate(TIMES, initial=0))
EPOCH_MS = 1_800_000_000_000


def table(header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=False))
    return log_file("\n".join([header, *rows]) + "\n")


def times(path, **options):
    return pytest.approx(list(load(path, **options).frametime_ms), abs=0.001)


def moments(hour, zone=None):
    start = datetime(2027, 3, 27, hour, 59, 59, 500_000, zone)
    return [start + timedelta(milliseconds=ms) for ms in STAMPS]


@pytest.mark.parametrize(
    ("name", "origin", "ms_each"),
    [
        ("Timestamp (s)", 0, 1000),
        ("t", 81_234_567, 1000),
        ("seconds", 0, 1000),
        ("game_time", 0, 1000),
        ("Time (ms)", 0, 1),
        ("time_ms", 900, 1),
        ("ticks", 300, 1),
        ("elapsed_us", 0, 0.001),
        ("perf_counter_ns", 5000, 1e-6),
        ("time", EPOCH_MS, 1000),
        ("timestamp", EPOCH_MS, 1),
        ("ts", EPOCH_MS, 1e-6),
    ],
)
def test_timestamps_alone(name, origin, ms_each):
    stamps = [(origin + ms) / ms_each for ms in STAMPS]
    assert times(table(name, stamps)) == TIMES
    assert times(table(f"Frame, {name}", range(99), stamps)) == TIMES


@pytest.mark.parametrize(
    "stamps",
    [
        [moment.time() for moment in moments(23)],
        [moment.isoformat() for moment in moments(23)],
        [moment.strftime("%m/%d/%Y %I:%M:%S.%f %p") for moment in moments(12)],
        [moment.strftime('"%Y-%m-%d %H:%M:%S,%f"') for moment in moments(9)],
        [moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ") for moment in moments(9)],
        # The clocks go forward.
        [m.astimezone(timezone(timedelta(hours=m.hour - 5))).isoformat() for m in moments(0, UTC)],
        [timedelta(milliseconds=ms) for ms in STAMPS],
    ],
)
def test_times_of_day_and_dates(stamps):
    assert times(table("frame,when", range(99), stamps)) == TIMES
    assert times(table("when", stamps)) == TIMES


def test_timestamps_under_no_header_or_a_name_of_ones_own():
    stamps = [(EPOCH_MS + ms) / 1000 for ms in STAMPS]
    assert times(log_file("".join(f"{stamp}\n" for stamp in stamps))) == TIMES
    assert times(table("x,zeit", TIMES * 2, stamps), column="zeit") == TIMES


@pytest.mark.parametrize("name", ["last", "clock", "count", "id", "elapsed_ms", "avg"])
def test_a_column_of_frame_times_can_have_any_name(name):
    assert (
        times(table(f"{name},time_ms,pid", TIMES, STAMPS, [1] * 99), column=name, unit="ms")
        == TIMES
    )
    assert times(table(name, [16] * 40), column=name, unit="ms") == [16] * 40


def test_a_lost_timestamp_or_a_second_run_makes_no_hitch():
    frames = [at for at in range(40) if at != 7] * 2
    log = load(table("frame,time_ms", frames, [20 * at for at in frames]))
    assert (list(log.frametime_ms), log.skipped) == ([20] * 74, 3)


def test_an_fps_for_each_frame():
    rates = [1000 / ms for ms in TIMES]
    assert times(table("time,fps", STAMPS[1:], rates)) == TIMES
    assert times(table("frame,FPS", range(99), rates), column="fps", unit="ms") == TIMES
    assert times(table("game_fps", rates), column="game_fps", unit="ms") == TIMES
    assert times(table("time,fps\ns,", STAMPS[1:], rates)) == TIMES
    assert times(table("fps", rates)) == TIMES


def test_an_averaged_fps_does_not_hide_a_hitch():
    held = [0.0] * 10 + [60 + at // 10 / 8 for at in range(52)]
    assert times(table("time_ms,fps", STAMPS, held)) == TIMES[10:]
    assert "averages" in refusal("stats", table("frame,fps", range(99), held))
    smoothed = [60 - at / 99 for at in range(62)]
    assert cli_json("stats", table("time_ms,fps", STAMPS, smoothed))["max_ms"] == 48.5


@pytest.mark.parametrize("clock", ["Timestamp", "time_s", "seconds", "run time"])
@pytest.mark.parametrize("step", [0.05, 0.5, 1, 5])
@pytest.mark.parametrize(
    "options", ["", "--unit ms", "--column FrameTime --unit ms", "--column FPS --unit ms"]
)
def test_samples_never_pass(clock, step, options):
    ms = [5.5, 6.25, 5.75] * 14
    stamps = [2 + step * at for at in range(42)]
    path = table(f"{clock},FrameTime,FPS", stamps, ms, [1000 / each for each in ms])
    assert refusal("check", path, "--min-fps", 60, *options.split())


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("time,dt_ms", lambda n: f"9:05:{n // 4:02},16", "0.25 s apart"),
        ("time,dt_ms", lambda n: f"{50 - n} s,16", "1 s apart"),
        ("frame,dt_ms", lambda n: f"{10 * n},16", "10 frames apart"),
        ("frame,time_s", lambda n: f"{10 * n},{n / 6}", "10 frames apart"),
        ("time_s,temperature", lambda n: f"{n},61", "1 s apart"),
        ("time,temperature", lambda n: f"{EPOCH_MS // 1000 + 5 * n},61", "5 s apart"),
        ("time,temperature", lambda n: f"{5 * n},61", "--unit"),
        ("time", lambda n: f"9:05:{n // 9:02}", "too coarse"),
        ("time_s", lambda n: int(n / 60 * 64 * 1.1) / 64, "too coarse"),
        ("time_s", lambda n: n * 7 % 40 / 60, "does not rise"),
        ("FPS", lambda n: 58 + n % 3, "averages"),
    ],
)
def test_rows_that_are_not_frames_are_refused(header, row, message):
    assert message in refusal("stats", table(header, map(row, range(40))))


def test_a_named_column_of_samples_is_shown_and_never_judged():
    path = table("time_s,ft", range(40), [5] * 40)
    options = ("--column", "ft", "--unit", "ms")
    assert cli_json("stats", path, *options)["duration_s"] == 39
    assert cli("check", path, "--min-fps", 60, *options).exit_code == 2
    assert "counts frames" in refusal("stats", table("frame", range(40)), "--column", "frame")


@pytest.mark.parametrize(
    "clock",
    [
        [round(ms / 1000, 2) for ms in STAMPS],
        [int(ms / 1000) for ms in STAMPS],
        [ms + 60_000 * (at > 30) for at, ms in enumerate(STAMPS)],
        [at / 60 for at in range(99)],
        [at % 3 for at in range(99)],
    ],
    ids=["rounded", "whole seconds", "paused", "game time", "no clock"],
)
def test_an_imperfect_clock_changes_nothing(clock):
    log = load(table("time,dt_ms", clock, TIMES))
    assert (list(log.frametime_ms), log.warnings) == (TIMES, ())


@pytest.mark.parametrize(
    ("text", "leading", "column"),
    [
        (mangohud(), 3, 1),
        ("t,dt_ms\n" + "".join(map("{},{}\n".format, STAMPS, TIMES)), 1, 1),
        ("TimeInQPC,MsBetweenPresents\n" + "".join(map("{},{}\n".format, STAMPS, TIMES)), 1, 1),
    ],
    ids=["mangohud", "plain", "presentmon"],
)
def test_sorted_rows_are_put_back_in_the_order_of_their_clock(text, leading, column):
    lines = text.splitlines(keepends=True)
    rows = sorted(lines[leading:], key=lambda line: float(line.split(",")[column]))
    assert times(log_file("".join(lines[:leading] + rows))) == TIMES


def test_sorted_rows_that_no_clock_can_restore_are_never_taken_in_silence():
    falling = [21 - at / 8 for at in range(40)]
    assert "sorted" in refusal("check", table("dt_ms", falling), "--max-hitches", 0)
    coarse = [at * 7 % 3 for at in range(40)]
    assert "sorted" in refusal("stats", table("time_s,dt_ms", coarse, falling))


def statuses(path, *options):
    """Of checks that TIMES would pass."""
    limits = [("--min-fps", 50), ("--max-p99-ms", 40), ("--max-hitches", 2)]
    return [cli("check", path, *limit, *options).exit_code for limit in limits]


def test_an_fps_with_no_clock_is_judged_on_its_mean_alone():
    path = table("fps", [1000 / ms for ms in TIMES])
    assert statuses(path) == [0, 2, 2]
    assert "only min-fps" in refusal("check", path, "--min-fps", 50, "--max-hitches", 2)
    assert cli("check", path, "--min-fps", 70, "--max-hitches", 2).exit_code == 1
    assert "averages" in refusal("compare", path, path)
    assert "averages" in cli("stats", path).stderr


def test_a_sliding_average_is_refused():
    rates = [10_000 / sum((TIMES * 2)[at : at + 10]) for at in range(100)]
    assert "averages" in refusal("stats", table("fps", rates))


@pytest.mark.parametrize("share", [0.2, 0.95])
def test_a_part_of_each_frame_is_never_judged(share):
    path = table("time_ms,update_ms", STAMPS[1:], [ms * share for ms in TIMES])
    assert statuses(path, "--column", "update_ms") == [2, 2, 2]
    assert "--column" in refusal("compare", path, path, "--column", "update_ms")
    assert times(path, column="time_ms") == TIMES[1:]


@pytest.mark.parametrize("header", ["zeit,dt_ms", ",dt_ms"])
@pytest.mark.parametrize(("origin", "step"), [(0, 0.5), (0, 250), (EPOCH_MS // 1000, 1)])
def test_samples_by_a_clock_of_any_name_never_pass(header, origin, step):
    assert statuses(table(header, [origin + step * at for at in range(99)], TIMES)) == [2, 2, 2]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("dt_ms", []),
        (",dt_ms", [range(99)]),
        ("n,dt_ms", [range(1, 99)]),
        ("zeit,dt_ms", [STAMPS]),
        ("level,dt_ms", [[at // 20 for at in range(99)]]),
        ("frame,score,dt_ms", [range(99), range(0, 990, 10)]),
    ],
)
def test_ordinary_logs_are_judged(header, columns):
    assert statuses(table(header, *columns, TIMES)) == [0, 0, 0]


@pytest.mark.parametrize("freeze_ms", [300, 60_000])
def test_a_clamped_frame_time_does_not_hide_a_freeze(freeze_ms):
    stamps = [ms + freeze_ms * (at > 40) for at, ms in enumerate(STAMPS)]
    path = table("time_ms,dt_ms", stamps[1:], TIMES)
    assert statuses(path) == [2, 2, 2]
    assert statuses(path, "--to", 0.657) == [0, 0, 0]


def test_the_gap_between_two_runs_is_no_frame():
    stamps = [(EPOCH_MS + later + ms) / 1000 for later in (0, 90_000) for ms in STAMPS]
    path = table("time", stamps)
    assert (times(path), statuses(path)) == (TIMES * 2, [2, 2, 2])
    assert "a gap at 1.039 s" in cli_json("stats", path)["doubt"]
    assert statuses(path, "--to", 1.039) == statuses(path, "--from", 1.039) == [0, 0, 0]
    # A counter that goes on makes it a freeze.
    assert cli_json("stats", table("frame,time", range(999), stamps))["max_ms"] > 88_000


def test_exporting_does_not_lift_a_doubt():
    cli("export", table("fps", [1000 / ms for ms in TIMES]), "-o", "out.csv")
    assert (times("out.csv"), statuses("out.csv")) == (TIMES, [2, 2, 2])


@pytest.mark.parametrize("greeting", ["", "pygame-ce 2.5.9 (SDL 2.32.10, Python 3.11.7)\n"])
@pytest.mark.parametrize("pattern", ["{}\n", "{:.18e}\n"], ids=["print", "savetxt"])
@pytest.mark.parametrize("column", [TIMES, STAMPS], ids=["dt", "time"])
def test_seconds_under_no_header(greeting, pattern, column):
    assert times(log_file(greeting + "".join(pattern.format(ms / 1000) for ms in column))) == TIMES


@pytest.mark.parametrize("pattern", ["{}\n", "INFO:root:{}\n", "1 {}\n", "frame time: {} ms\n"])
def test_numbers_that_could_be_ms_or_fps_need_a_header(pattern):
    assert "a line with a name" in refusal("stats", log_file("".join(map(pattern.format, TIMES))))
