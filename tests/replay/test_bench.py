import json
import os
import random
import shutil
from pathlib import Path

import pytest
from support import script, simulated_capture, steadyframe
from taping import contents, edit, game, git, play

from steadyframe.analysis import load
from steadyframe.analysis.bench import Rounds, judge
from steadyframe.analysis.comparison import Comparison
from steadyframe.replay.playback import Outcome

FRAMES = 200


def simulated(before, after, rounds=8, seed=0, delays=(0, 0), played=lambda _: 16.7):
    """`before` and `after` give each frame's milliseconds. The machine is often disturbed."""
    noise = random.Random(seed)

    def outcome(work, delay):
        stretch = [1 + noise.expovariate(20) + (noise.random() < 0.2) for _ in range(FRAMES)]
        work_ns = [int(1e6 * work(at) * stretch[at]) for at in range(FRAMES)]
        return Outcome(work_ns=work_ns, delay_ns=[delay] * FRAMES)

    result = Rounds([[1]] * FRAMES, list(map(played, range(FRAMES))))
    for _ in range(rounds):
        result.add(outcome(before, delays[0]), outcome(after, delays[1]))
    return result


@pytest.mark.parametrize(
    ("ratio", "verdict"),
    [(1, "no-clear-change"), (1.01, "no-clear-change"), (1.03, "slower"), (0.97, "faster")],
)
def test_verdicts_hold_however_small_the_work(ratio, verdict):
    for seed in range(5):
        result = judge(simulated(lambda _: 0.05, lambda _: 0.05 * ratio, seed=seed), None)
        assert result.comparison.verdict == verdict
        assert result.comparison.change_pct == pytest.approx(100 * (ratio - 1), abs=0.5)


def test_one_lucky_replay_is_no_verdict():
    rounds = simulated(lambda _: 1, lambda _: 1)
    rounds.after[3] = [ms * 0.8 for ms in rounds.after[3]]
    assert judge(rounds, None).comparison.verdict == "no-clear-change"
    assert not rounds.is_settled([2])


def test_hitches_that_came_and_went():
    result = judge(simulated(lambda at: 2 + 90 * (at == 50), lambda at: 2 + 20 * (at == 70)), None)
    assert [each.frame for each in result.gone + result.new] == [50, 70]
    assert result.comparison.hitches.verdict == "better"


def test_a_menu_with_no_clock_does_not_drown_the_level():
    def work(level_ms):
        return lambda at: level_ms if at >= 170 else 0.4

    result = judge(
        simulated(work(2), work(2.2), played=lambda at: 16.7 if at >= 170 else 0.4), None
    )
    assert result.comparison.before_ms == pytest.approx(1.8, abs=0.05)
    assert result.comparison.change_pct == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("ratio", "rounds", "is_plain"),
    [(0.3, 3, True), (3, 3, True), (0.3, 2, False), (1.2, 4, False)],
)
def test_only_a_plain_difference_needs_fewer_rounds(ratio, rounds, is_plain):
    assert simulated(lambda _: 1, lambda _: ratio, rounds).is_plain() == is_plain


def test_the_recorded_replays_name_only_what_the_timed_ones_bear_out():
    # Both recordings were made on a machine twice as slow.
    logs = tuple(
        load(simulated_capture(f"{ms}.frames", work=lambda _, ms=ms: ms / 1000)) for ms in (9, 3)
    )
    moved = judge(simulated(lambda _: 5, lambda _: 2), logs).comparison.moved
    update = next(move for move in moved if move.name == "update")
    assert (update.before_ms, update.after_ms) == pytest.approx((4.5, 1.5), rel=0.03)


def test_only_a_new_sleep_counts():
    result = judge(simulated(lambda _: 1, lambda _: 1, delays=(10**9, 10**9 + 10**6)), None)
    assert result.comparison.change_pct == pytest.approx(100, abs=5)


def bench(*words, **options):
    words = ("--tape", "play.tape", "--seconds", 1, *words, "game.py")
    return steadyframe("bench", *words, **options)


@pytest.fixture
def _repository():
    Path("art").mkdir()
    Path("art/hero.txt").write_text("ignored")
    Path(".gitignore").write_text("art/\n")
    script("import time\ndef think():\n    pass\n", name="lib/brain.py")
    game("brain.think()\nshow(events, hero)", "import brain\nhero = open('art/hero.txt').read()")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path("lib").resolve()), prepend=os.pathsep)
        git("init")
        git("add", ".")
        git("commit", "-m", "First")
        play()
        yield


@pytest.mark.usefixtures("_repository")
class TestAgainstGit:
    def test_a_slowdown_fails_the_gate_and_nothing_is_touched(self):
        edit("pass", "time.sleep(0.05)", "lib/brain.py")
        git("add", "lib/brain.py")
        before = contents()
        result = bench("--against", "HEAD", "--max-slowdown", 5, "--json")
        found = json.loads(result.stdout)
        assert (result.returncode, found["verdict"], found["same_pictures"]) == (1, "slower", True)
        assert found.keys() >= {*Comparison._fields, "before_runs", "covers_run_to_run_noise"}
        assert contents() == before

    def test_different_pictures_get_no_verdict(self):
        edit("show(events, hero)", "show(events, hero, *[1] * (number > 11))")
        result = bench("--json")
        found = json.loads(result.stdout)
        assert (result.returncode, found["verdict"], found["first_difference"]) == (2, None, 12)
        old, new = (Path(name).read_bytes() for name in found["pictures"])
        assert (old[1:4], new[1:4], old == new) == (b"PNG", b"PNG", False)
        shutil.rmtree(Path(found["pictures"][0]).parent)

    def test_bad_revisions(self):
        for revision in ("nonesuch", "--output=made"):
            result = bench(f"--against={revision}")
            assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
            assert "neither a folder that holds the game nor a Git revision" in result.stderr


class TestAgainstAFolder:
    @pytest.fixture(autouse=True)
    def _own_temporary_folder(self, monkeypatch, tmp_path_factory):
        monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))

    def test_new_art_may_be_judged(self):
        game("show(1)")
        game("show(2); time.sleep(0.05)", name="old/game.py")
        play()
        result = bench("--against", "old", "--allow-different-pictures", "--max-slowdown", 5)
        assert (result.returncode, result.stdout.split(":")[0]) == (0, "Faster")
        assert "The pictures differ from frame 0 on" in result.stdout

    def test_a_tape_that_neither_follows_gets_no_verdict(self):
        game("show(is_played)")
        game("show(is_played)", name="old/game.py")
        play()
        result = bench("--against", "old")
        assert result.returncode == 2
        assert "neither version shows what the play did" in result.stdout

    def test_a_crash_gets_no_verdict(self):
        game("show(1)")
        game("show(1)", after="1 / 0", name="old/game.py")
        play()
        result = bench("--against", "old", "--allow-different-pictures")
        assert result.returncode == 2
        assert "no verdict: in old, the game crashed" in result.stderr
