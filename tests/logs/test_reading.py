import json
import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    PRESENTMON,
    PROJECT,
    TIMES,
    cli,
    cli_json,
    log_file,
    mangohud,
    presentmon,
    refusal,
)

from steadyframe.analysis import LogError, load
from steadyframe.core.stats import PLAIN

REAL = Path(os.environ.get("STEADYFRAME_REAL_LOGS", PROJECT.parent / "shared" / "captures"))
PLAIN_CSV = "frame,frametime_ms\n" + "".join(f"{at},{ms}\n" for at, ms in enumerate(TIMES))
CLEAN = {"presentmon": PRESENTMON + presentmon(), "mangohud": mangohud(), "plain": PLAIN_CSV}


def times(path, **options):
    return list(load(path, **options).frametime_ms)


@pytest.mark.skipif(not REAL.exists(), reason="the real logs are not part of the project")
def test_every_value_of_the_real_logs():
    checked = 0
    for name, expected in json.loads((REAL / "expected.json").read_text()).items():
        if "refuse" in expected:
            assert "summary" in refusal("stats", REAL / name)
        for stream in expected.get("streams", []):
            pid, chain = stream.pop("pid", None), stream.pop("swap_chain", None)
            log = load(REAL / name, process=pid, swap_chain=chain)
            assert (log.subject or "").startswith(stream.pop("application", ""))
            assert {key: log.figures()[key] for key in stream} == pytest.approx(stream, abs=1e-6)
            # PresentMon forgets a program that draws nothing for some seconds.
            has_gap = "five" in name and pid in (7084, 11852)
            assert (len(log.warnings), len(log.others)) == (has_gap, len(expected["streams"]) - 1)
            checked += 1
    assert checked > 50


@pytest.mark.parametrize(
    ("header", "row", "kind"),
    [
        ("Application,ProcessID,SwapChainAddress,msBetweenPresents", "a,1,0x1,{}", "presents"),
        (
            "Application,ProcessID,SwapChainAddress,FrameTime,CPUBusy,CPUWait",
            "a,1,0x1,{},1,1",
            "CPU starts",
        ),
        ("Application,ProcessID,SwapChainAddress,CPUBusy,CPUWait", "a,1,0x1,{},0", "CPU starts"),
        (
            "Application,GPU,CPU,Resolution,ProcessID,MsBetweenPresents,Fan",
            "a,g,c,WINDOWED,1, {},NA",
            "presents",
        ),
        ("Application,ProcessID,MsBetweenPresents,Dropped,Motherboard,OS", "a,1,{},0", "presents"),
        (
            "//Comment=frametime_ms\n//GPU #=1\nMsBetweenPresents,MsActualPresent",
            "{},1",
            "presents",
        ),
        ("[2027-01-02] bench\nFrame;Frame time, ms", "1;{}", "unstated events"),
        ("Frame Time (ms)", "{}", "unstated events"),
        ("t,deltaTimeMs,note", "0,{},", "unstated events"),
        ("Frame, Time (ms)", "1, {}", "unstated events"),
    ],
)
def test_layouts(header, row, kind):
    log = load(log_file(header + "\n" + "".join(row.format(ms) + "\n" for ms in TIMES)))
    assert (list(log.frametime_ms), log.interval_kind, log.warnings) == (TIMES, kind, ())


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


@pytest.mark.parametrize("clean", CLEAN.values(), ids=CLEAN)
@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (str, "utf-8-sig"),
        (str, "utf-16"),
        (str, "utf-16-be"),
        (str.upper, "utf-8"),
        (str.rstrip, "utf-8"),
        (quoted, "utf-8"),
        (lambda text: text.replace("\n", "\r\n"), "utf-16"),
        (lambda text: text.replace("\n", "\r"), "utf-8"),
        (lambda text: text.replace("\n", "\n\n,,\n"), "utf-8"),
        (lambda text: text.replace("\n", ",,\n"), "utf-8"),
        (lambda text: text.replace(",", "\t"), "utf-8"),
        (lambda text: text.replace(",", ", "), "utf-8"),
        (lambda text: text.replace(",", ";").replace(".", ","), "utf-8"),
        (lambda text: quoted(text).replace(".", ","), "utf-8"),
        (lambda text: "Frame time (ms)\n\nMesuré à 9h, lundi\n" + text, "cp1252"),
        (lambda text: "[1, before]\n" + text, "utf-8"),
        (lambda text: "sep=;\n" + text.replace(",", ";"), "utf-8"),
    ],
)
def test_a_log_as_people_save_it_gives_the_same_frames(clean, change, encoding):
    log = load(log_file(change(clean), encoding=encoding))
    assert (list(log.frametime_ms), log.warnings) == (TIMES, ())


@pytest.mark.parametrize(
    "row",
    [
        "game.exe,42,0x00AB,DXGI,0,1",
        "game.exe,42,0x0",
        "game.exe,42,0x00AB,DXGI,0,1game.exe,42,0x00AB,DXGI,0,16,0.25",
        'game.exe,42,0x00AB,"DXGI,0,16,0.25',
        "game.exe,#REF!,0x00AB,DXGI,0,16,0.25",
        "game.exe,42,#REF!,DXGI,0,16,0.25",
        'game.exe,42,0x00AB,DXGI,0,""16,0.25',
        PRESENTMON.strip(),
        *(presentmon([bad]).strip() for bad in ("NA", "nan", "inf", "-3", "1e308", "1x", "")),
    ],
)
@pytest.mark.parametrize("at", [0, 30, len(TIMES)])
def test_a_damaged_row_is_skipped_and_counted(row, at):
    path = log_file(
        (PRESENTMON + presentmon(TIMES[:at]) + f"{row}\n" + presentmon(TIMES[at:])).strip()
    )
    assert times(path) == TIMES
    assert "skipped 1 row" in cli("stats", path).stderr


def test_a_file_cut_inside_its_last_number():
    text = "frametime_ms\n" + "".join(f"{ms:.3f}\n" for ms in TIMES)
    log = load(log_file(text[:-6]))
    assert (list(log.frametime_ms), len(log.warnings)) == (TIMES[:-1], 1)


def test_pieces_join_up_and_report_progress(monkeypatch):
    monkeypatch.setattr("steadyframe.logs.table.PIECE", 100)
    shares = []
    text = PRESENTMON + "".join(presentmon([ms]) + presentmon([8], "dwm.exe", 7) for ms in TIMES)
    assert times(log_file(text), progress=shares.append) == TIMES
    assert (len(shares) > 20, shares[-1]) == (True, 1)


@pytest.mark.parametrize(
    ("name", "scale"),
    [("frametime_us", 1000), ("Frame time [µs]", 1000), ("dt_s", 0.001), ("interval_ns", 1e6)],
)
def test_the_unit_comes_from_the_columns_name(name, scale):
    text = f"{name}\n" + "".join(f"{ms * scale}\n" for ms in TIMES)
    assert times(log_file(text)) == pytest.approx(TIMES)


def test_a_column_and_unit_can_be_given():
    path = log_file("a,b\n" + "".join(f"1,{ms * 1000}\n" for ms in TIMES))
    assert cli_json("stats", path, "--column", "B", "--unit", "us")["max_ms"] == 48.5


def test_a_unit_that_the_file_states_wins_unless_it_cannot_be_right():
    log = load(log_file("frametime_ms\n16\n"), unit="us")
    assert (list(log.frametime_ms), "--unit us is not used" in log.warnings[0]) == ([16], True)
    assert times(log_file("frametime_ms\n16000\n"), unit="us") == [16]


@pytest.mark.parametrize("first", ["{at},", "level,", ""])
@pytest.mark.parametrize("label", ["Total", "Grand Total ", "Ergebnis", "合計", ""])
def test_a_totals_row_is_no_frame(first, label):
    rows = "".join(f"{first.format(at=at)}{ms}\n" for at, ms in enumerate(TIMES))
    total = f"{label}," * bool(first) + f"{sum(TIMES):.0f}\n"
    log = load(log_file("a," * bool(first) + "frametime_ms\n" + rows + "\n" + total))
    assert (list(log.frametime_ms), log.skipped) == (TIMES, 1)


def test_several_footers_are_no_frames():
    log = load(log_file(PLAIN_CSV + "Mittelwert,17\nMax,48.5\n1% low,20\n" * 4))
    assert (list(log.frametime_ms), log.skipped) == (TIMES, 12)


def test_frames_that_only_look_like_totals_are_kept():
    assert times(log_file("quality,dt_ms\n" + "".join(f"max,{ms}\n" for ms in TIMES))) == TIMES
    assert times(log_file(PLAIN_CSV + f"61,{sum(TIMES)}\n")) == [*TIMES, sum(TIMES)]


@pytest.mark.parametrize(
    ("header", "whole", "last"),
    [
        ("n;dt_ms", "1;16", "2;16,739"),
        ("n;dt_ms", "1;16", "2;16.7390"),
        ("dt_ms", "16", "16.739"),
        ("dt_ms", "16", "16,7390"),
        ("place,dt_ms", '"3,4",16.125', '"3,4",16.739'),
    ],
)
def test_the_decimal_mark_may_first_show_far_down(header, whole, last):
    assert times(log_file(f"{header}\n" + f"{whole}\n" * 300 + f"{last}\n"))[-1] == 16.739


@pytest.mark.parametrize("note", ['"boss\nfight"', '"a, b\r\n\r\n""c"""'])
def test_a_note_of_several_lines_does_not_cost_its_frame(note):
    rows = "".join(f"{at},{ms},{note * (ms > 40)}\n" for at, ms in enumerate(TIMES))
    log = load(log_file("frame,dt_ms,note\n" + rows))
    assert (list(log.frametime_ms), log.warnings) == (TIMES, ())


def test_two_stray_quotes_do_not_swallow_the_rows_between():
    log = load(log_file('n,dt_ms,note\n0,16,\n1,9,"a\n2,17,\n3,9,b"\n4,18,\n'))
    assert (list(log.frametime_ms), log.skipped) == ([16, 17, 18], 2)


def test_sampling_at_about_the_frame_rate_is_noticed():
    assert load(log_file(mangohud(every_ms=15))).sampled
    assert not load(log_file(mangohud([17] * 60, every_ms=16.667))).sampled


def test_a_column_that_the_user_names_is_read_though_its_rows_are_far_apart():
    path = log_file("time_s,update_ms\n" + "".join(f"{n / 8},2\n" for n in range(40)))
    log = load(path, column="update_ms")
    assert (len(log), "0.125 s apart" in log.warnings[0]) == (40, True)


def test_a_jump_in_mangohuds_clock_does_not_make_it_sampled():
    lines = mangohud().splitlines()
    lines[10] += "00"
    log = load(log_file("\n".join(lines + lines[3:]) + "\n"))
    assert (log.sampled, list(log.frametime_ms)) == (False, TIMES * 2)


def test_a_choice_that_cannot_apply_is_pointed_out():
    assert "no such processes" in cli("stats", log_file(PLAIN_CSV), "--process", "a").stderr
    assert "--column" in refusal("stats", log_file(CLEAN["presentmon"]), "--column", "Dropped")


def test_grouped_thousands():
    assert times(log_file("n;frametime_ms\n1;16,5\n2;1.234,5\n")) == [16.5, 1234.5]
    assert times(log_file('n,frametime_ms\n1,16.5\n2,"1,234.5"\n')) == [16.5, 1234.5]


def test_mangohud_in_microseconds():
    assert times(log_file(mangohud(scale=1000))) == TIMES


def test_a_sampled_mangohud_log_has_its_true_duration_and_no_hitch_count():
    path = log_file(mangohud([4] * 101, every_ms=100))
    figures = cli_json("stats", path)
    assert [figures[key] for key in ("duration_s", "mean_fps", "hitches", "p99_ms")] == [
        10,
        250,
        None,
        None,
    ]
    for command in (
        ["check", path, "--min-fps", 200],
        ["check", path, "--max-hitches", 0],
        ["compare", path, path],
        ["export", path, "-o", "a.csv"],
    ):
        assert cli(*command).exit_code == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("PK\x03\x04\x14\0", "save the sheet as CSV"),
        (PRESENTMON, "no frames"),
        ('{"Hash": "", "Runs": []}', "CapFrameX JSON"),
        ('{"traceEvents": []}', "Chrome trace"),
        ('[{"ph": "X"}]', "Chrome trace"),
        ("00, 1-1-2024, Hardware monitoring log v1.6\n02, Frametime\n", "Afterburner"),
        ("Monday\n\n00, 1-1-2024, Hardware monitoring log v1.6\n02, Frametime\n", "Afterburner"),
        ("Time,Frame Time [ms]\n" + "".join(f"9:05:0{2 * n}.5,16\n" for n in range(5)), "sensor"),
        ("elapsed_s,dt_ms\n" + "".join(f"{n / 2},16\n" for n in range(5)), "sensor log"),
        ("n;dt_ms\n" + "1;16\n" * 300 + "2;1.250\n", "decimal point or grouped thousands"),
        ("dt_s\n0.00\n0.00\n0.01\n", "rounded"),
        ("pid,dt_ms\n" + "".join(f"1,{500 + 16 * n}\n" for n in range(40)), "timestamps"),
        ("".join(f'"{row}"\n' for row in CLEAN["presentmon"].splitlines()), "single cell"),
        ("0.1% Min FPS,1% Min FPS,Average Frame Time\n1,2,3\n", "MangoHud summary"),
        ("TimeStamp,Application,Log Name\n1,a,b\n", "_Log.csv"),
        ("Duration,Total Frames,Average FPS\n1,2,3\n", "PresentMon summary"),
        ("File,Application Name\na,b\n", "OCAT summary"),
        ("0.0166, 0.0167, 1.6e-2", "PsychoPy"),
        ("os,cpu,gpu\na,b,c\nfps,cpu_load,elapsed\n60,1,1\n", "before 0.6"),
        ("name,age\nx,3\n", "--column"),
        ("frametime\n16.5\n", "--unit"),
        ("frametimes\n16.5\n", "--unit"),
        ("frametime_ms,dt_s\n16,0.016\n", "--column"),
        ("frametime_ms\n16667\n16670\n", "--unit us if a frame takes 16.67 ms"),
        ("frametime_ms\n0.0166\n0.0167\n", "--unit s if a frame takes 16.65 ms"),
        ("frametime_ms\n0\n0\n", "every frame time is 0"),
        ("frametime_ms\n" + "".join(f"{16 * n}\n" for n in range(40)), "timestamps"),
        ('n,frametime_ms\n1,"16,667"\n', "decimal comma or grouped thousands"),
        ("n,frametime_ms\n1,16,5\n2,17,25\n", "decimal commas"),
        ("n,frametime_ms\n0,0\n1,16,5\n2,17,25\n", "decimal commas"),
        ("Frame times (ms),\ndraws,duration\n10,100\n", "--column"),
        ("frametime_ms;t;x\n110.804;19.395.329;0.5269\n", "spreadsheet has changed"),
        ("frametime_ms\n0\n" + "".join(f"{16 * n}\n" for n in range(40)), "timestamps"),
        (PRESENTMON + presentmon([8], "<error>") + presentmon(name="dwm.exe"), "compositor"),
    ],
)
def test_what_is_not_a_frame_log_is_refused_by_name(text, message):
    assert message in refusal("stats", log_file(text))


def test_a_micro_sign_in_a_legacy_encoding_is_not_taken_for_seconds():
    assert "--unit" in refusal("stats", log_file("frametime (µs)\n1\n", encoding="cp1252"))


def test_missing_and_oversized_files(monkeypatch):
    assert "typo.csv" in refusal("stats", "typo.csv")
    assert "not an ordinary file" in refusal("stats", ".")
    monkeypatch.setattr("steadyframe.analysis.loading.LARGEST_FILE", 10)
    assert "limit" in refusal("stats", log_file(PLAIN_CSV))


def test_the_game_is_taken_and_the_others_are_listed():
    others = presentmon([8] * 500, "dwm.exe", 1) + presentmon([99] * 5, "chat.exe", 2)
    path = log_file(PRESENTMON + others + presentmon() + presentmon([5] * 3, chain="0x0"))
    figures = cli_json("stats", path)
    assert (figures["frames"], figures["subject"][:8], len(figures["others"])) == (
        61,
        "game.exe",
        3,
    )
    for asked, frames in [("CHAT", 5), (1, 500)]:
        assert cli_json("stats", path, "--process", asked)["frames"] == frames
    assert "chat.exe" in refusal("stats", path, "--process", "other")


@pytest.mark.parametrize(
    "header",
    [PRESENTMON, PRESENTMON.replace("MsBetweenPresents", "dt_ms"), "process,pid,a,b,c,dt_ms,d\n"],
)
def test_two_equally_likely_processes_are_never_pooled(header):
    path = log_file(header + presentmon(pid=1) + presentmon(pid=2))
    assert "--process" in refusal("stats", path)
    assert "--process" in refusal("stats", path, "--process", "game.exe")
    assert times(path, process=2) == TIMES


@pytest.mark.parametrize(
    ("bystander", "frames"), [("tool.exe", 300), ("firefox.exe", 600), ("<error>", 600)]
)
def test_a_slow_game_does_not_lose_to_a_process_with_more_frames(bystander, frames):
    path = log_file(PRESENTMON + presentmon([50] * 100) + presentmon([8] * frames, bystander, 7))
    assert "--process" in refusal("check", path, "--min-fps", 60)


def test_a_fast_game_is_taken_beside_slower_programs_and_a_doubtful_swap_chain_is_asked_for():
    beside = presentmon([33] * 250, "firefox.exe", 7) + presentmon([1000] * 20, "clock.exe", 8)
    assert times(log_file(PRESENTMON + beside + presentmon([8] * 600))) == [8] * 600
    splash = presentmon([4] * 300, chain="0x1")
    assert "--swap-chain" in refusal(
        "stats", log_file(PRESENTMON + splash + presentmon([50] * 100))
    )


def test_a_time_range():
    path = log_file("frametime_ms\n" + "100\n" * 10 + "10\n" * 300)
    assert times(path, start_s=1, end_s=2) == [10] * 100
    assert cli_json("stats", path, "--skip", 1)["mean_fps"] == 100
    assert "lasts 4.0 s" in refusal("stats", path, "--from", 9)
    with pytest.raises(ValueError, match="start_s"):
        load(path, start_s=float("nan"))


def test_the_dataframe():
    table = load(log_file(PLAIN_CSV)).dataframe()
    assert table.filter("hitch").select("frame", "frametime_ms").rows() == [(40, 48.5)]


def test_stats_in_words_keeps_names_as_text_and_shows_the_spike():
    path = log_file(PRESENTMON + presentmon(name="[red]\x1b[2Jgame"))
    shown = cli("stats", path, "--definitions").stdout
    assert "[red]\\x1b[2Jgame" in shown
    assert "48.5 ms |" in shown
    assert "slowest 1% of frames" in shown


@given(
    st.lists(
        st.sampled_from([1.0, 4.0, 8.0, 12.0, 16.0, 17.0, 24.0, 40.0]), min_size=1, max_size=150
    )
)
def test_array_arithmetic_agrees_with_plain_python(values):
    from steadyframe.analysis import arrays

    with patch.object(arrays, "STRIDE", 40):
        assert arrays.POLARS.outliers(values) == PLAIN.outliers(values)


@given(
    st.text('0123456789.,;"\n\r -ex\x00é', max_size=120),
    st.sampled_from([PRESENTMON, "dt_ms\n", "a;dt_ms\n"]),
)
def test_any_rubbish_gives_frames_or_a_message(rubbish, header):
    try:
        figures = load(log_file(header + rubbish)).figures()
    except LogError:
        return
    assert figures["frames"] > 0
    json.dumps(figures, allow_nan=False)
