"""A capture says how its run ended, and only a run that was wholly good passes."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import pytest
from support import (
    FIXTURE,
    cause_of,
    cli,
    cli_json,
    need,
    posix_only,
    python,
    real_time,
    refusal,
    script,
    simulated_capture,
)

from steadyframe import Loop, record
from steadyframe.analysis import load
from steadyframe.capture.reader import read_capture
from steadyframe.core import observer
from steadyframe.recording.frames import CODE, Doing

ANY_RATE = ("--min-fps", 0.001)
GAME = """
    import steadyframe
    for frame in steadyframe.Loop(100):
        if frame.index == 3:
            find_path()
"""
PYGAME = """
    import time, pygame
    pygame.display.set_mode((8, 8))
    clock = pygame.time.Clock()
    def draw():
        pygame.display.flip()
        clock.tick(100)
"""
STUCK = {
    "lock": "threading.Event().wait()",
    "spin": "while True: pass",
    "C call that keeps the GIL": "sum(range(10**12))",
}


def game_that(does):
    """What it does is on line 4."""
    start = "import ctypes, os, threading\ndef find_path():\n    print('there', flush=True)\n"
    return script(f"{start}    {does}\n", GAME)


def run_with(*arguments, **waits):
    """The arguments for `python` that start `run`, with some of its waits changed."""
    launcher = f"""
        from steadyframe.launch import watching
        for name, seconds in { ({"TIME_TO_REPORT": 5} | waits)!r}.items():
            assert hasattr(watching, name)
            setattr(watching, name, seconds)
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        from steadyframe.cli.app import run_command_line
        run_command_line()
    """
    return [script(launcher, name="tools/launch.py"), "run", "-o", "a.frames", *arguments]


def run(*arguments, **waits):
    return python(*run_with(*arguments, **waits))


@contextmanager
def playing(game, **waits):
    """`run`, in a process group of its own, once the game has printed a line."""
    command = [sys.executable, *run_with(game, **waits)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as parent:
        try:
            assert parent.stdout.readline()
            yield parent
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(parent.pid, signal.SIGKILL)


def ending(*keys):
    found = cli_json("explain", "a.frames")["ending"]
    return tuple(found[key] for key in keys or ("kind", "function", "file", "line"))


def assert_nothing_passes_it():
    result = cli("check", "a.frames", *ANY_RATE, "--json")
    verdict = json.loads(result.stdout)
    assert (result.exit_code, verdict["met"]) == (1, False)
    assert (verdict["ending"]["kind"],) == ending("kind")
    good = simulated_capture("good.frames")
    assert "a.frames" in refusal("compare", good, "a.frames")
    assert "a.frames" in refusal("compare", "a.frames", good)


def assert_leads_with(word, result):
    lines = [line for line in result.stdout.splitlines() if line not in ("", "there")]
    assert word in lines[0].lower(), result.stdout


class TestGoodEndings:
    @pytest.mark.parametrize(
        "leave",
        ["raise SystemExit", pytest.param("ctypes.CDLL(None).exit(0)", marks=posix_only)],
    )
    def test_a_game_that_leaves_by_itself_has_finished(self, leave):
        start = f"import ctypes\ndef find_path():\n    {leave}\n"
        result = run(script(start, GAME.replace("== 3", "== 150")))
        assert (result.returncode, ending()) == (0, ("finished", None, None, None))
        assert "Saved a.frames" in result.stdout
        assert cli("check", "a.frames", *ANY_RATE).exit_code == 0

    @real_time
    def test_os_exit_loses_nothing(self):
        start = "import os, time\ndef find_path():\n    time.sleep(0.2)\n"
        end = "for frame in steadyframe.Loop(100):\n" + (
            "    if frame.index == 20: find_path()\n    if frame.index == 23: os._exit(3)\n"
        )
        result = run(script(start, "import steadyframe\n", end))
        assert (result.returncode, ending("kind")) == (3, ("finished",))
        log = load("a.frames")
        assert (len(log), cause_of(log, 20).site.function) == (23, "find_path")

    def test_version_1_does_not_say(self):
        assert cli_json("explain", FIXTURE)["ending"] is None

    def test_a_module_may_be_joined_to_its_flag(self):
        game_that("raise SystemExit")
        result = run("-mgame")
        assert (result.returncode, ending("kind")) == (0, ("finished",))


class TestBadEndings:
    def test_a_crash_is_named_with_its_place(self):
        result = run(game_that("raise KeyError"))
        assert (result.returncode, ending()) == (1, ("crashed", "find_path", "game.py", 4))
        assert_leads_with("crashed", result)
        assert_nothing_passes_it()

    @real_time
    def test_a_crash_is_not_hidden_by_a_thread_that_outlasts_the_deadline(self):
        game = game_that("threading.Timer(100, print).start(); raise KeyError")
        result = run("--seconds", 1.5, game, TIME_TO_SAVE=0.5)
        assert (result.returncode, ending()) == (1, ("crashed", "find_path", "game.py", 4))

    @real_time
    def test_a_crash_in_the_callback_that_drove_the_frames(self, display):
        need("tkinter")
        game = script("""\
            import tkinter
            def tick(index):
                if index == 10:
                    root.after(50, root.quit)
                    raise KeyError
                root.after(10, tick, index + 1)
            root = tkinter.Tk()
            tick(0)
            root.mainloop()
        """)
        result = run(game)
        assert (result.returncode, ending()) == (1, ("crashed", "tick", "game.py", 5))
        assert "KeyError" in result.stderr
        assert_nothing_passes_it()

    @real_time
    @pytest.mark.parametrize("how", STUCK)
    def test_a_hang_is_ended_and_named_with_its_stack(self, how):
        result = run("--seconds", 1.5, game_that(STUCK[how]), TIME_TO_UNSTICK=1.5)
        assert (result.returncode, ending()) == (1, ("hung", "find_path", "game.py", 4))
        stack, forced = ending("stack", "forced")
        assert [site["line"] for site in stack if site["file"] == "game.py"] == [9, 4]
        assert forced
        assert len(load("a.frames")) >= 2
        assert_leads_with("hung", result)
        assert_nothing_passes_it()

    @posix_only
    @pytest.mark.parametrize("frames", [5, 80])
    def test_a_kill_is_named_and_loses_only_the_last_frame(self, frames):
        start = "import os\ndef find_path():\n    os.kill(os.getpid(), 9)\n"
        result = run(script(start, GAME.replace("== 3", f"== {frames}")))
        assert (result.returncode, ending("kind", "detail")) == (-9, ("killed", "SIGKILL"))
        assert len(load("a.frames")) == frames - 1
        assert_nothing_passes_it()

    def test_a_capture_that_was_cut_off_cannot_be_judged(self):
        path = simulated_capture("a.frames", 300)
        path.write_bytes(path.read_bytes()[:-5])
        result = cli("check", path, *ANY_RATE)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "cut off" in result.stderr


@posix_only
class TestSignals:
    @real_time
    def test_sigterm_to_a_healthy_game_interrupts_it(self):
        with playing(game_that("pass")) as parent:
            parent.terminate()
            parent.communicate(timeout=60)
        assert parent.returncode == -signal.SIGTERM
        assert ending("kind", "detail") == ("interrupted", "SIGTERM")

    @real_time
    def test_sigterm_ends_a_stuck_game_whose_handler_cannot_run(self):
        stuck = """\
            import signal
            def find_path():
                signal.signal(signal.SIGTERM, print)
                print("there", flush=True); sum(range(10**12))
        """
        game = script(stuck, GAME)
        with playing(game, TIME_TO_HEED_A_SIGNAL=1, TIME_TO_REPORT=0.5) as parent:
            with suppress(subprocess.TimeoutExpired):
                parent.wait(0.5)  # For it to enter the sum.
            parent.terminate()
            parent.communicate(timeout=60)
        assert (parent.returncode, ending()) == (1, ("hung", "find_path", "game.py", 4))

    def test_sigterm_sent_by_name_reaches_the_game(self):
        need("psutil")
        import psutil

        with playing(game_that("pass")) as parent:
            first = psutil.Process(parent.pid)
            for each in [first, *first.children()]:
                if each.cmdline() == first.cmdline():
                    each.terminate()
            parent.communicate(timeout=60)
        assert parent.returncode == -signal.SIGTERM
        assert ending("kind", "forced") == ("interrupted", False)

    def test_killing_the_parent_ends_the_game(self):
        with playing(game_that("pass")) as parent:
            parent.kill()
            # The game has the same pipes, so they close only when it has gone too.
            assert parent.communicate(timeout=60)[0] == ""
        assert not read_capture(Path("a.frames")).complete

    @real_time
    @pytest.mark.parametrize("send", ["killpg", "kill"])
    def test_ctrl_c_arrives_once(self, send):
        game = script("""
            import signal, steadyframe
            heard = []
            signal.signal(signal.SIGINT, lambda *_: heard.append(frame.index))
            for frame in steadyframe.Loop(100):
                if frame.index == 3:
                    print("there", flush=True)
                if heard and frame.index > heard[0] + 80:
                    break
            print("heard", len(heard))
        """)
        with playing(game) as parent:
            getattr(os, send)(parent.pid, signal.SIGINT)
            output, _ = parent.communicate(timeout=60)
        assert (parent.returncode, output.splitlines()[0]) == (0, "heard 1")

    @pytest.mark.parametrize("recorded_by", ["run", "record"])
    def test_a_game_that_chains_handlers_finds_none_of_ours(self, recorded_by):
        game = script("""
            import contextlib, signal, sys, steadyframe
            def on_term(*details):
                if callable(previous):
                    previous(*details)
                loop.stop()
            with steadyframe.record() if "record" in sys.argv else contextlib.nullcontext():
                previous = signal.signal(signal.SIGTERM, on_term)
                loop = steadyframe.Loop(100)
                for frame in loop:
                    if frame.index == 5:
                        signal.raise_signal(signal.SIGTERM)
            print("saved", previous is signal.SIG_DFL)
        """)
        result = run(game) if recorded_by == "run" else python(game, "record")
        assert (result.returncode, result.stdout.splitlines()[0]) == (0, "saved True")


class TestSeconds:
    @pytest.fixture(autouse=True)
    def _pygame(self, headless):
        need("pygame")

    @real_time
    def test_a_slow_save_on_quit_is_whole(self):
        game = """
            while not pygame.event.get(pygame.QUIT):
                draw()
            with open("save.txt", "w") as file:
                for index in range(200):
                    print(index, file=file)
                    time.sleep(0.015)
                    draw() if index % 10 == 0 else None  # A progress bar.
        """
        result = run("--seconds", 0.3, script(PYGAME, game))
        assert Path("save.txt").read_text().split() == list(map(str, range(200)))
        assert (result.returncode, ending("kind", "forced")) == (0, ("time-up", False))

    @real_time
    def test_a_game_that_ignores_quit_is_ended_between_frames_and_told_so(self):
        game = """
            try:
                while True:
                    pygame.event.get()
                    draw()
            finally:
                print("cleaned up")
        """
        result = run("--seconds", 0.5, script(PYGAME, game))
        assert (result.returncode, ending("kind", "forced")) == (0, ("time-up", True))
        assert result.stdout.startswith("cleaned up")
        assert "force" in result.stdout + result.stderr


class TestWithNoFrames:
    def test_it_says_so_and_under_seconds_gives_up(self):
        game = script("import threading; threading.Event().wait()")
        result = run("--seconds", 1, game, MENTION_NO_FRAMES=0.2, GIVE_UP_ON_FRAMES=2)
        first, second, *_ = result.stderr.splitlines()
        assert result.returncode == 2
        assert "no frames seen" in first
        assert "forced the game to exit" in second

    @pytest.mark.parametrize(("game", "status"), [("pass", 0), ("1 / 0", 1)])
    def test_force_keeps_the_old_capture(self, game, status):
        old = simulated_capture("a.frames").read_bytes()
        assert run("--force", script(game)).returncode == status
        assert [path.read_bytes() for path in Path().glob("*.frames")] == [old]

    def test_force_replaces_it_once_there_are_some(self):
        simulated_capture("a.frames")
        assert run("--force", game_that("raise SystemExit")).returncode == 0
        assert [len(load(path)) for path in Path().glob("*.frames")] == [3]


class TestEveryLoopIsJudged:
    def test_a_long_menu_does_not_hide_a_slow_level(self, clock):
        def menu():
            list(islice(Loop(60, clock=clock), 600))

        def level():
            for _ in islice(Loop(60, clock=clock), 40):
                clock.advance(0.05)

        with record("a.frames"):
            menu()
            level()
        result = cli("check", "a.frames", "--min-fps", 55)
        verdict = result.stdout.splitlines()[-1]
        assert result.exit_code == 1
        assert "level (test_endings.py) (--loop 2)" in verdict
        assert "--loop 1" not in verdict
        statuses = [cli("check", "a.frames", "--min-fps", 55, "--loop", n) for n in (1, 2)]
        assert [each.exit_code for each in statuses] == [0, 1]

    @real_time
    def test_a_stall_that_keeps_the_window_alive_is_shown(self, headless):
        need("pygame")
        game = """
            def fetch_scores():
                for _ in range(50):
                    time.sleep(0.01)
                    pygame.event.pump()
                    pygame.display.flip()
            for index in range(60):
                if index == 30:
                    fetch_scores()
                pygame.event.get()
                draw()
        """
        assert "fetch_scores" in run(script(PYGAME, game)).stdout

    @pytest.mark.parametrize(("presenting_ms", "work_ms", "status"), [(15, 1, 0), (33, 34, 1)])
    def test_presenting_under_vsync_is_work_once_it_misses_the_rate(
        self, clock, presenting_ms, work_ms, status
    ):
        with record("a.frames"):
            for _ in islice(Loop(60, clock=clock), 100):
                tracker = observer.current.this_thread().tracker
                tracker.current.vsync = True
                clock.advance(0.001)
                tracker.switch(Doing("present", "flip"), clock.now_ns())
                clock.advance(presenting_ms / 1000)
                tracker.switch(CODE, clock.now_ns())
        assert cli_json("stats", "a.frames")["work_mean_ms"] == pytest.approx(work_ms)
        assert cli("check", "a.frames", "--max-work-p99-ms", 10).exit_code == status


QT_GAMES = {
    "children": """
        class Board(QObject):
            ticks = 0
            def timerEvent(self, event):
                self.ticks += 1
                if self.ticks == 10:
                    print("children", len(self.children()))
                    app.quit()
        board = Board()
        board.startTimer(5)
    """,
    "sender": """
        class Game(QObject):
            @Slot()
            def shot(self):
                print("sender", type(self.sender()).__name__)
                timer.start(5)
            @Slot()
            def tick(self):
                print("sender", self.sender() is timer)
                timer.stop()
                app.quit()
        game, timer = Game(), QTimer()
        timer.timeout.connect(game.tick)
        QTimer.singleShot(5, game.shot)
    """,
    "worker": """
        class Worker(QObject):
            ticks = 0
            @Slot()
            def tick(self):
                self.ticks += 1
                if self.ticks == 10:
                    print("on its own thread", QThread.currentThread() is thread)
                    timer.stop()
                    thread.quit()
            @Slot()
            def start(self):
                timer.start(5)
        thread, worker = QThread(), Worker()
        timer = QTimer(worker)
        timer.timeout.connect(worker.tick)
        worker.moveToThread(thread)
        thread.started.connect(worker.start)
        thread.finished.connect(app.quit)
        QTimer.singleShot(0, thread.start)
        app.aboutToQuit.connect(lambda: thread.wait())
    """,
    "fork": """
        import multiprocessing, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        ticks = iter(range(99))
        def tick():
            index = next(ticks)
            if index == 5:
                child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[3])
                child.start()
                child.terminate()
                child.join()
            if index == 30:
                print("survived")
                app.quit()
        timer = QTimer()
        timer.timeout.connect(tick)
        timer.start(5)
    """,
}


@pytest.mark.parametrize(
    "name", ["children", "sender", "worker", pytest.param("fork", marks=posix_only)]
)
def test_a_qt_game_sees_what_it_does_under_python(name):
    need("PySide6")
    start = "from PySide6.QtCore import *\napp = QCoreApplication([])\n"
    game = script(start, QT_GAMES[name], "app.exec()")
    ours, theirs = run(game, MENTION_NO_FRAMES=100), python(game)
    assert (ours.returncode, theirs.returncode, theirs.stderr) == (0, 0, "")
    assert theirs.stdout
    assert ours.stdout.startswith(theirs.stdout)
    assert [line for line in ours.stderr.splitlines() if not line.startswith("steadyframe")] == []


def test_an_exception_that_is_only_called_error_gets_its_module():
    run(game_that("import struct; struct.pack('i')"))
    assert ending("kind", "detail") == ("crashed", "struct.error")
