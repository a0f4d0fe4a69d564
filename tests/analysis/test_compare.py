import json
import math
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from support import (
    PRESENTMON,
    cli,
    cli_json,
    log_file,
    presentmon,
    real_time,
    recorded,
    refusal,
    simulated_capture,
    steadyframe,
)

from steadyframe import Loop, record
from steadyframe.analysis import compare, load
from steadyframe.analysis.uncertainty import Estimate, student_t
from steadyframe.testing import FakeClock


class TestCompare:
    @staticmethod
    def runs(name, *works):
        return [
            simulated_capture(f"{name}{at}.frames", work=lambda _, w=w: w)
            for at, w in enumerate(works)
        ]

    def test_a_capped_game_is_compared_by_work_and_shows_what_moved(self):
        before, after = self.runs("a", 0.009, 0.0091, 0.0089), self.runs("b", 0.004, 0.0041, 0.0039)
        result = cli_json("compare", "--before", *before, "--after", *after)
        assert (result["verdict"], result["metric"], result["method"]) == (
            "faster",
            "work_ms",
            "runs",
        )
        low, high = result["interval_pct"]
        assert -53 < low < result["change_pct"] < high < -47
        assert [move["name"] for move in result["moved"]] == ["update", "update/physics"]
        repeated = [
            word
            for a, b in zip(before, after, strict=True)
            for word in ("--after", a, f"--before={b}")
        ]
        assert cli_json("compare", *repeated)["verdict"] == "slower"

    def test_one_run_each_asks_for_more(self):
        shown = cli("compare", *self.runs("a", 0.004, 0.008)).stdout
        assert shown.startswith("Slower: work a frame went from 5.00 to 9.00 ms, +80.0%")
        assert "three or more runs a side" in shown

    @pytest.mark.parametrize("works", [(0.009, 0.0091), (0.0, 0.00007)])
    def test_a_change_too_small_to_matter(self, works):
        assert cli_json("compare", *self.runs("a", *works))["verdict"] == "no-clear-change"

    def test_the_times_agree_with_the_change(self):
        before, after = self.runs("a", 0.001, 0.001, 0.015), self.runs("b", 0.004, 0.004, 0.004)
        result = cli_json("compare", "--before", *before, "--after", *after)
        ratio = result["after_ms"] / result["before_ms"]
        assert result["change_pct"] == pytest.approx(100 * (ratio - 1))

    @pytest.mark.parametrize(
        ("before", "after", "verdict", "metric"),
        [
            ((60, 4), (30, 4), "slower", "frame_ms"),
            ((60, 9), (30, 2), "slower", "frame_ms"),
            ((30, 4), (60, 4), "faster", "frame_ms"),
            ((30, 2), (60, 9), "slower", "work_ms"),
            ((30, 9), (60, 2), "faster", "work_ms"),
        ],
    )
    def test_a_wait_that_changed_the_rate_counts(self, before, after, verdict, metric):
        paths = [
            simulated_capture(f"{fps}.frames", work=lambda _, ms=ms: ms / 1000, fps=fps)
            for fps, ms in (before, after)
        ]
        result = cli_json("compare", *paths)
        assert (result["verdict"], result["metric"]) == (verdict, metric)

    def test_a_smaller_fall_in_rate_is_pointed_out(self):
        paths = [simulated_capture(f"{fps}.frames", fps=fps) for fps in (60, 53)]
        assert "FPS, though, went from 60.0 to 53.0" in cli("compare", *paths).stdout

    def test_a_player_who_sat_idle_for_longer_did_not_slow_the_game(self):
        log = load(simulated_capture("a.frames"))
        idle = replace(
            log, frametime_ms=[ms + 500 for ms in log.frametime_ms], idle_ms=[500] * len(log)
        )
        result = compare([log], [idle])
        assert (result.verdict, result.against_limit(5)) == ("no-clear-change", "met")

    def test_frames_that_took_no_time(self):
        with record("a.frames"):
            list(islice(Loop(None, clock=FakeClock()), 50))
        assert "no time" in refusal("compare", "a.frames", "a.frames")
        assert cli("report", "a.frames", "-o", "a.html").exit_code == 0

    def test_logs_without_work_are_compared_by_frame_time(self):
        paths = [log_file(PRESENTMON + presentmon([ms] * 50), f"{ms}.csv") for ms in (20, 10)]
        result = cli_json("compare", *paths)
        assert (result["metric"], result["change_pct"]) == ("frame_ms", pytest.approx(-50))

    def test_refusals(self):
        presents = log_file(PRESENTMON + presentmon(), "a.csv")
        starts = log_file(
            PRESENTMON.replace("MsBetweenPresents", "FrameTime") + presentmon(), "b.csv"
        )
        assert "different kinds of interval" in refusal("compare", presents, starts)
        assert "twice" in refusal("compare", "--before", presents, presents, "--after", presents)
        assert "too few" in refusal("compare", presents, presents, "--to", 0.1)
        assert "--before" in refusal("compare", presents, presents, presents)
        assert "--jsno" in refusal("compare", presents, presents, "--jsno")

    def test_verdicts_on_simulated_runs(self):
        from simulation import verdict_rates

        assert verdict_rates(1.0, trials=300, runs=5)["no-clear-change"] >= 0.95
        assert verdict_rates(1.1, trials=100, runs=5)["slower"] >= 0.95
        assert verdict_rates(0.9, trials=100, runs=5)["faster"] >= 0.95

    @pytest.mark.parametrize(("runs", "run_noise"), [(1, 0.07), (2, 0.07), (3, 0.02)])
    def test_the_interval_covers_noise_within_and_between_runs(self, runs, run_noise):
        from simulation import verdict_rates

        rates = verdict_rates(1.0, 200, runs, run_noise, min_change_pct=0)
        assert 0.92 <= rates["no-clear-change"] < 0.999

    @pytest.mark.parametrize(("freedom", "t"), [(2, 4.303), (9, 2.262), (100, 1.984)])
    def test_students_t(self, freedom, t):
        assert student_t(freedom) == pytest.approx(t, abs=0.003)


def spiky(name, *spikes_ms, frames=600):
    """A run of 10 ms frames, with these longer ones spread over it."""
    times = [10] * frames
    for at, ms in enumerate(spikes_ms, 1):
        times[at * frames // (len(spikes_ms) + 1)] = ms
    return log_file(PRESENTMON + presentmon(times), f"{name}.csv")


def sides(before, after):
    return [
        word
        for flag, runs in (("--before", before), ("--after", after))
        for word in (flag, *(spiky(f"{flag[2]}{at}", *run) for at, run in enumerate(runs)))
    ]


def played(name, body):
    recorded(
        f"""
        import steadyframe
        def load_level(): burn(74)
        def load_map(): burn(74)
        def draw_menu(): burn(3)
        def play_level(): burn(6)
        for frame in steadyframe.Loop(100):
            if frame.index == 80: break
            {body}
        """
    )
    return Path("run.frames").rename(f"{name}.frames")


def test_a_single_run_that_the_machine_disturbed_is_not_slower():
    quiet = simulated_capture("quiet.frames", work=lambda _: 0.007)
    busy = simulated_capture("busy.frames", work=lambda at: 0.011 if at % 4 else 0.007)
    slower = simulated_capture("slower.frames", work=lambda _: 0.010)
    verdicts = [cli_json("compare", quiet, other)["verdict"] for other in (busy, slower)]
    assert verdicts == ["no-clear-change", "slower"]


class TestHitches:
    @pytest.mark.parametrize(
        ("before", "after", "verdict"),
        [
            ([[74]] * 3, [[]] * 3, "better"),
            ([[]] * 3, [[74]] * 3, "worse"),
            ([[200]] * 3, [[40]] * 3, "better"),
            ([[74]] * 3, [[], [30], []], "better"),
            ([[74], [], []], [[]] * 3, "no-clear-change"),
            ([[74]] * 3, [[65]] * 3, "no-clear-change"),
            ([[18]] * 3, [[]] * 3, "no-clear-change"),
            # With one run a side and no known cause, it could be the machine's.
            ([[74]], [[]], "no-clear-change"),
            ([[40] * 12], [[]], "better"),
            ([[20] * 30], [[]], "no-clear-change"),
        ],
    )
    def test_verdict(self, before, after, verdict):
        assert cli_json("compare", *sides(before, after))["hitches"]["verdict"] == verdict

    def test_a_removed_hitch_is_the_first_line_though_the_mean_stays(self):
        lines = cli("compare", *sides([[74]] * 3, [[]] * 3)).stdout.splitlines()
        assert lines[0] == "Hitches got better: from 1 a run (64 ms lost) to none."
        assert lines[1].startswith("No clear change: mean frame time")

    def test_a_run_that_stopped_before_the_hitch_has_not_fixed_it(self):
        before = [spiky(f"long{at}", 200, frames=2000) for at in range(3)]
        after = [spiky(f"short{at}", frames=300) for at in range(3)]
        shown = cli("compare", "--before", *before, "--after", *after).stdout
        assert "no hitches on either side in the first 4.5 s" in shown

    def test_hitches_after_a_long_pause_count(self, clock):
        before = simulated_capture("before.frames", 600)
        with record("after.frames"):
            for frame in islice(loop := Loop(60, clock=clock), 601):
                if frame.index == 10:
                    with loop.loading():
                        clock.advance(60)
                clock.advance(0.06 if frame.index % 40 == 30 else 0.005)
        hitches = cli_json("compare", before, "after.frames")["hitches"]
        assert (hitches["verdict"], hitches["after"]) == ("worse", 15)

    @real_time
    def test_one_run_is_enough_for_a_named_cause_and_a_new_name_is_no_change(self):
        before = played("before", "if frame.index == 40: load_level()")
        shown = cli("compare", before, played("fixed", "pass")).stdout
        assert "Hitches got better" in shown
        assert "Gone: " in shown
        renamed = played("renamed", "if frame.index == 40: load_map()")
        assert cli_json("compare", before, renamed)["hitches"]["verdict"] == "no-clear-change"


@real_time
def test_different_scenes_are_pointed_out_but_a_removed_cost_is_not():
    menu, level = played("menu", "draw_menu()"), played("level", "play_level()")
    first = cli("compare", menu, level).stdout.splitlines()[0]
    assert "different scenes: draw_menu (game.py) was seen only before, and play_level" in first
    both = played("both", "draw_menu(); play_level()")
    assert cli_json("compare", both, menu)["scenes"] is None


@real_time
def test_a_copy_of_the_game_under_another_name_is_the_same_game():
    before = played("before", "play_level()")
    steadyframe("run", "-o", "copy.frames", Path("game.py").rename("game2.py"))
    result = cli_json("compare", before, "copy.frames")
    assert result["scenes"] is None
    assert [move for move in result["moved"] if move["before_ms"] > 3 > move["after_ms"]] == []


@real_time
def test_with_the_same_source_one_side_alone_shows_another_scene(monkeypatch):
    body = "draw_menu(); __import__('os').getenv('LEVEL') and play_level()"
    menu = played("menu", body)
    monkeypatch.setenv("LEVEL", "1")
    scenes = cli_json("compare", menu, played("level", body))["scenes"]
    assert scenes == {"only_before": [], "only_after": ["play_level (game.py)"]}
    assert cli("compare", "level.frames", menu, "--max-slowdown", 10).exit_code == 2


def in_scenes(name, **played):
    """A capture with a loop for each scene, given as (frames, ms of work)."""
    clock = FakeClock()

    def work(loop, frames, ms):
        for _ in islice(loop, frames):
            clock.advance(ms / 1000)

    def menu(*how):
        work(Loop(60, clock=clock), *how)

    def level(*how):
        work(Loop(60, clock=clock), *how)

    with record(f"{name}.frames"):
        for scene, how in played.items():
            (menu if scene == "menu" else level)(*how)
    return f"{name}.frames"


class TestSeveralLoops:
    def test_the_level_is_judged_though_the_menu_ran_longer(self):
        paths = [in_scenes(ms, menu=(300, 0.5), level=(60, ms)) for ms in (6, 12)]
        result = cli_json("compare", *paths)
        assert (result["verdict"], result["worse_loops"]) == ("slower", [])
        assert "level" in result["loops"][0]

    @pytest.mark.parametrize(
        ("menu", "level", "leader"), [((300, 1), (150, 8), "level"), ((600, 1), (30, 30), "menu")]
    )
    def test_the_busiest_loop_leads_unless_it_is_brief(self, menu, level, leader):
        log = load(in_scenes("a", menu=menu, level=level))
        assert (leader in log.loop.name, len(log.turns)) == (True, 1)

    def test_a_menu_with_no_cap_is_not_the_busiest(self):
        clock = FakeClock()
        with record("a.frames"):
            for _ in islice(Loop(None, clock=clock), 3000):
                clock.advance(0.001)
            for _ in islice(Loop(60, clock=clock), 100):
                clock.advance(0.008)
        assert cli_json("compare", "a.frames", "a.frames")["after_ms"] == pytest.approx(8)

    def test_loops_of_one_function_are_not_mixed_up(self):
        before = in_scenes("a", easy=(60, 1), hard=(200, 8))
        after = in_scenes("b", easy=(300, 1), hard=(60, 8))
        result = cli_json("compare", before, after)
        assert (result["verdict"], result["after_ms"]) == ("no-clear-change", pytest.approx(8))

    def test_a_lighter_loop_that_got_slower_misses_the_limit(self):
        paths = [in_scenes(ms, menu=(60, ms), level=(300, 8)) for ms in (1, 6)]
        result = cli("compare", *paths, "--max-slowdown", 10)
        assert result.exit_code == 1
        assert "menu (test_compare.py) got worse:\n  Slower: " in result.stdout

    @pytest.mark.parametrize(("rooms", "worse"), [(1, 1), (10, 0)])
    def test_one_of_many_loops_needs_more_evidence(self, rooms, worse):
        others = {f"room{at}": (40, 1) for at in range(1, rooms)}
        paths = [in_scenes(ms, menu=(300, 9), room0=(40, ms), **others) for ms in (4, 5)]
        assert len(cli_json("compare", *paths)["worse_loops"]) == worse

    def test_a_run_that_never_left_the_menu_meets_no_limit(self):
        paths = in_scenes("a", menu=(60, 1), level=(60, 8)), in_scenes("b", menu=(120, 1))
        result = cli("compare", *paths, "--max-slowdown", 10)
        assert (result.exit_code, "level" in result.stdout.splitlines()[0]) == (2, True)


def test_time_that_other_programs_took_widens_the_interval():
    doubled = Estimate(math.log(2), 0.1)
    assert doubled.with_stops(0, 0.5).half_width > doubled.log_ratio
    assert doubled.with_stops(0.5, 0) == doubled.with_stops(0.2, 0.2) == doubled


class TestMaxSlowdown:
    @pytest.mark.parametrize(
        ("before", "after", "limit", "status", "outcome"),
        [
            ([9] * 3, [10] * 3, 5, 1, "missed"),
            ([9] * 3, [10] * 3, 15, 0, "met"),
            ([9] * 3, [9.2] * 3, 1, 1, "missed"),
            ([9] * 3, [4] * 3, 0, 0, "met"),
            ([4], [9], 50, 1, "missed"),
            ([9], [10], 5, 2, "unknown"),
            ([0], [0.07], 5, 0, "met"),
        ],
    )
    def test_exit_status(self, before, after, limit, status, outcome):
        old, new = (
            TestCompare.runs(name, *(ms / 1000 for ms in works))
            for name, works in (("a", before), ("b", after))
        )
        result = cli(
            "compare", "--before", *old, "--after", *new, "--max-slowdown", limit, "--json"
        )
        assert (result.exit_code, json.loads(result.stdout)["limit"]) == (status, outcome)

    def test_a_new_hitch_misses_it(self):
        result = cli("compare", *sides([[]] * 3, [[74]] * 3), "--max-slowdown", 10)
        assert (result.exit_code, result.stdout.splitlines()[-1]) == (
            1,
            "MISSED --max-slowdown 10.",
        )

    def test_a_halved_rate_with_equal_work_misses_it(self):
        paths = [simulated_capture(f"{fps}.frames", fps=fps) for fps in (60, 30)]
        assert cli("compare", *paths, "--max-slowdown", 10).exit_code == 1

    def test_a_bad_limit_is_refused(self):
        assert cli("compare", *sides([[]], [[]]), "--max-slowdown", "nan").exit_code == 2
