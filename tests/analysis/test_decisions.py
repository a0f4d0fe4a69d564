from pathlib import Path

import pytest
from support import (
    FIXTURE,
    PRESENTMON,
    cli,
    cli_json,
    log_file,
    presentmon,
    refusal,
    simulated_capture,
)

from steadyframe.analysis.uncertainty import student_t


class TestCheck:
    @pytest.mark.parametrize(
        ("limits", "status"),
        [
            (["--min-fps", 60, "--max-hitches", 0, "--max-p99-ms", 17, "--max-work-p99-ms", 5], 0),
            (["--min-fps", 60.05], 0),
            (["--min-fps", 60.1], 1),
            (["--max-p99-ms", 16], 1),
            (["--min-fps", 30, "--max-work-p99-ms", 4.9], 1),
            ([], 2),
            (["--min-fps", "nan"], 2),
            (["--max-hitches", -1], 2),
            (["--min-fps", 1, "--to", 0.2], 2),
        ],
    )
    def test_exit_status(self, limits, status):
        assert cli("check", simulated_capture("a.frames"), *limits).exit_code == status

    def test_each_limit_is_printed_beside_its_value(self):
        result = cli("check", log_file(PRESENTMON + presentmon()), "--max-hitches", 0)
        assert result.stdout.split()[:5] == ["MISSED", "Hitches", "1", "max-hitches", "0"]

    def test_a_limit_that_the_file_cannot_support_never_passes(self):
        path = log_file(PRESENTMON + presentmon())
        assert "max-work-p99-ms" in refusal("check", path, "--min-fps", 1, "--max-work-p99-ms", 99)

    def test_a_mostly_unreadable_log_never_passes(self):
        path = log_file(PRESENTMON + presentmon() + presentmon(["50x"] * 20))
        assert cli("check", path, "--min-fps", 1).exit_code == 2

    def test_skipped_rows_are_weighed_against_the_chosen_frames(self):
        path = log_file(PRESENTMON + presentmon([10] * 1000 + ["x"] * 50 + [10] * 50))
        assert cli("check", path, "--min-fps", 1).exit_code == 0
        assert "skipped" in cli("check", path, "--min-fps", 1, "--from", 10).stderr.split("\n")[1]

    @pytest.mark.parametrize(
        ("text", "encoding", "message"),
        [
            ("[tool.SteadyFrame]\nmin-fps = 100", "utf-8", "[tool.steadyframe]"),
            ("[tools.steadyframe]\nmin-fps = 100", "utf-8", "[tool.steadyframe]"),
            ("[steadyframe]\nmin-fps = 100", "utf-8", "[tool.steadyframe]"),
            ("[tool]\nsteadyframe = 100", "utf-8", "[tool.steadyframe]"),
            ("min-fps = 100", "utf-8", "no limits"),
            ("[tool.steadyframe]\nmin-fps = 100\nmin_fps = 1", "utf-8", "twice"),
            ("[tool.steadyframe]\nmin-fps = 100", "utf-16", "saved as UTF-8"),
        ],
    )
    def test_limits_that_would_go_unread_never_pass(self, text, encoding, message):
        config = log_file(text, "limits.toml", encoding)
        assert message in refusal("check", FIXTURE, "--config", config, "--max-hitches", 99)

    def test_limits_come_from_pyproject_and_flags_win(self, monkeypatch):
        path = simulated_capture("a.frames").absolute()
        log_file(
            "[tool.steadyframe]\r\nmin-fps = 90\r\nmax_hitches = 0\r\n",
            "pyproject.toml",
            "utf-8-sig",
        )
        Path("deeper").mkdir()
        monkeypatch.chdir("deeper")
        assert cli("check", path).exit_code == 1
        assert [each["limit"] for each in cli_json("check", path, "--min-fps", 60)["limits"]] == [
            60,
            0,
        ]

    @pytest.mark.parametrize(
        ("setting", "message"),
        [
            ("min-fsp = 60", "min-fsp"),
            ('min-fps = "60"', "min-fps must be"),
            ("min-fps =", "line 2"),
        ],
    )
    def test_a_bad_setting_never_passes(self, setting, message):
        log_file(f"[tool.steadyframe]\n{setting}\n", "pyproject.toml")
        assert message in refusal("check", FIXTURE, "--min-fps", 1)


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

    def test_one_run_each_says_what_is_not_covered(self):
        shown = cli("compare", *self.runs("a", 0.004, 0.008)).stdout
        assert shown.startswith("Slower: work a frame went from 5.00 to 9.00 ms, +80.0%")
        assert "noise is not covered" in shown

    @pytest.mark.parametrize("works", [(0.009, 0.0091), (0.0, 0.00007)])
    def test_a_change_too_small_to_matter(self, works):
        assert cli_json("compare", *self.runs("a", *works))["verdict"] == "no-clear-change"

    def test_the_times_agree_with_the_change(self):
        before, after = self.runs("a", 0.001, 0.001, 0.015), self.runs("b", 0.004, 0.004, 0.004)
        result = cli_json("compare", "--before", *before, "--after", *after)
        ratio = result["after_ms"] / result["before_ms"]
        assert result["change_pct"] == pytest.approx(100 * (ratio - 1))

    def test_a_halved_rate_with_equal_work_is_pointed_out(self):
        paths = [simulated_capture(f"{fps}.frames", fps=fps) for fps in (60, 30)]
        assert "FPS, though, went from 60.0 to 30.0" in cli("compare", *paths).stdout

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

    @pytest.mark.parametrize(("runs", "run_noise"), [(1, 0), (3, 0.02)])
    def test_the_interval_covers_correlated_frames_by_itself(self, runs, run_noise):
        from simulation import verdict_rates

        rates = verdict_rates(1.0, 200, runs, run_noise, min_change_pct=0)
        assert 0.92 <= rates["no-clear-change"] < 0.999

    @pytest.mark.parametrize(("freedom", "t"), [(2, 4.303), (9, 2.262), (100, 1.984)])
    def test_students_t(self, freedom, t):
        assert student_t(freedom) == pytest.approx(t, abs=0.003)
