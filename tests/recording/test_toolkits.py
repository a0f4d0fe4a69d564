"""Frames are found in games that know nothing of steadyframe."""

import statistics
from pathlib import Path

import pytest
from support import cause_of, need, posix_only, python, real_time, recorded, script, steadyframe

from steadyframe.analysis import load
from steadyframe.analysis.blame import slow_frames
from steadyframe.capture.reader import read_capture

pytestmark = real_time

FAULT = """
    def load_level():
        sum(range(25_000_000))
    def play(index):
        burn(1)
        if index == 10:
            load_level()
"""


def culprit(loop):
    row = max(range(len(loop)), key=loop.frametime_ms.__getitem__)
    return cause_of(loop, row).site.function


class TestPygame:
    @pytest.fixture(autouse=True)
    def _setup(self, headless):
        need("pygame")

    START = "import pygame\nscreen = pygame.display.set_mode((64, 64))\n"

    @pytest.mark.parametrize(
        ("setup", "each_frame", "source", "target"),
        [
            ("clock = pygame.time.Clock()", "pygame.display.flip(); clock.tick(50)", "clock", 50),
            ("from pygame.time import Clock; c = Clock()", "c.tick_busy_loop(50)", "clock", 50),
            ("tick = pygame.time.Clock().tick", "tick()", "clock", None),
            pytest.param(
                "from pygame import Clock; c = Clock()",
                "c.tick(50)",
                "clock",
                50,
                id="ce_only Clock",
            ),
            ("", "pygame.time.Clock().tick(50)", "clock", 50),
            (
                "a, b = pygame.time.Clock(), pygame.time.Clock()",
                "a.tick(); b.tick(50)",
                "clock",
                50,
            ),
            (
                "import steadyframe as s; a, b = s.Loop(50), pygame.time.Clock()",
                "a.tick(); b.tick(99)",
                "loop",
                50,
            ),
            ("from pygame.display import flip", "flip(); time.sleep(0.02)", "present", None),
            ("", "pygame.display.update(); pygame.time.wait(20)", "present", None),
            pytest.param(
                "w = pygame.Window(); w.get_surface()",
                "w.flip()",
                "present",
                None,
                id="ce_only Window",
            ),
            ("from pygame._sdl2 import *; r = Renderer(Window())", "r.present()", "present", None),
        ],
    )
    def test_the_source_and_the_target(self, setup, each_frame, source, target):
        body = f"for index in range(25):\n    play(index)\n    {each_frame}\ntime.sleep(0.3)\n"
        loop = recorded(FAULT, self.START, setup, "\ntime.sleep(0.3)\n", body)
        assert (loop.loop.source, len(loop), loop.stats().target_fps) == (source, 24, target)
        assert culprit(loop) == "load_level"
        assert statistics.median(loop.work_ms) < 15

    def test_the_clocks_that_sprites_keep_make_no_frames(self):
        body = """
            clock, watches = pygame.time.Clock(), []
            for index in range(25):
                play(index)
                if index and index % 5 == 0:
                    watches.append(pygame.time.Clock())
                for watch in watches:
                    watch.tick()
                pygame.display.flip()
                clock.tick(50)
        """
        loop = recorded(FAULT, self.START, body)
        assert (len(loop), loop.stats().target_fps, culprit(loop)) == (24, 50, "load_level")

    def test_threads_may_take_turns_at_presenting(self):
        body = """
            import threading
            def show():
                for _ in range(20):
                    pygame.display.flip()
                    time.sleep(0.01)
            for _ in range(2):
                show()
                loader = threading.Thread(target=show)
                loader.start()
                loader.join()
        """
        loops = recorded(self.START, body).capture.loops
        # A new thread's first flip follows no pause, so it may be taken for part of a picture.
        assert 77 <= sum(loop.frames for loop in loops) <= 79

    def test_a_thread_that_has_ended_is_no_longer_sampled(self):
        body = """
            import threading
            from steadyframe.core import observer
            def animate():
                pygame.time.Clock().tick()
                together.wait()
            together = threading.Barrier(5)
            threads = [threading.Thread(target=animate) for _ in range(5)]
            [each.start() for each in threads]
            [each.join() for each in threads]
            import steadyframe.testing
            loop = steadyframe.Loop(None, clock=steadyframe.testing.FakeClock())
            loop.tick(), loop.tick(), loop.tick()
            assert len(observer.current.threads) == 1
        """
        recorded(self.START, body)

    def test_a_game_that_recurses_for_every_frame_crashes_of_that(self):
        body = """
            clock = pygame.time.Clock()
            def play():
                clock.tick()
                play()
            play()
        """
        result = steadyframe("run", "-o", "run.frames", script(self.START, body))
        assert "The game crashed: RecursionError in play" in result.stdout
        assert "steadyframe:" not in result.stderr

    def test_waiting_for_input_is_no_hitch(self):
        body = """
            clock = pygame.time.Clock()
            for index in range(25):
                if index == 10:
                    pygame.event.clear()
                    pygame.event.wait(400)
                clock.tick(20)
        """
        loop = recorded(self.START, body)
        assert loop.idle_ms[9] > 300 > loop.work_ms[9]
        assert 9 not in loop.hitches

    def test_a_menu_with_its_own_clock_stays_apart(self):
        body = """
            def menu():
                clock = pygame.time.Clock()
                for _ in range(10):
                    clock.tick(30)
            clock = pygame.time.Clock()
            for index in range(25):
                if index == 10:
                    menu()
                clock.tick(20)
        """
        loop = recorded(self.START, body)
        assert (len(loop), 9 in loop.hitches) == (24, False)
        assert [
            each.name for each in read_capture(Path("run.frames")).loops if each.id != loop.loop.id
        ] == ["menu (game.py)"]

    @pytest.mark.parametrize(
        "pause", ["pygame.event.get(); burn(2)", "pygame.event.poll(); pygame.time.wait(2)"]
    )
    def test_a_menu_with_no_clock_stays_apart_but_the_loading_before_it_does_not(self, pause):
        body = f"""
            clock = pygame.time.Clock()
            for index in range(40):
                pygame.display.flip()
                if index == 30:
                    burn(400)
                if index in (10, 30):
                    for _ in range(300):
                        {pause}
                        pygame.display.flip()
                clock.tick(20)
        """
        loop = recorded(self.START, body)
        assert (len(loop), 9 in loop.hitches, 29 in loop.hitches) == (39, False, True)
        assert 400 <= loop.frametime_ms[29] < 1000

    @pytest.mark.parametrize(
        ("steps", "step"),
        [
            (50, "burn(10)"),
            (13, "burn(40); pygame.event.get()"),
            (100, "burn(5); pygame.event.pump()"),
        ],
    )
    def test_a_loading_screen_is_a_hitch(self, steps, step):
        body = f"""
            clock = pygame.time.Clock()
            for index in range(25):
                for _ in range({steps} * (index == 10)):
                    {step}
                    pygame.display.flip()
                clock.tick(20)
        """
        loop = recorded(self.START, body)
        assert (9 in loop.hitches, loop.frametime_ms[9] >= 500) == (True, True)

    @pytest.mark.parametrize(
        "frame",
        ["c.tick(); play(index); flip(); c.tick(50)", "c.tick(); c.tick(50); play(index); flip()"],
    )
    def test_two_ticks_of_one_clock_are_one_frame(self, frame):
        setup = "from pygame.display import flip\nc = pygame.time.Clock()\n"
        loop = recorded(FAULT, self.START, setup, f"for index in range(25):\n    {frame}\n")
        assert (len(loop) in (24, 25), loop.stats().target_fps) == (True, 50)
        assert culprit(loop) == "load_level"
        assert statistics.median(loop.work_ms) < 15

    def test_a_frame_that_skips_drawing_is_still_a_frame(self):
        body = """
            clock = pygame.time.Clock()
            for index in range(25):
                if index % 3:
                    clock.tick(50)
                    continue
                pygame.display.flip()
                clock.tick(50)
        """
        assert len(recorded(self.START, body)) == 24

    def test_several_rectangles_are_one_frame(self):
        body = """
            for index in range(30):
                for x in range(3):
                    pygame.display.update((x, 0, 1, 1))
                time.sleep(0.05)
        """
        assert 29 <= len(recorded(self.START, body)) <= 32

    def test_a_splash_screen_does_not_stand_for_the_game(self):
        body = """
            clock = pygame.time.Clock()
            for _ in range(8):
                clock.tick(100)
            for _ in range(60):
                pygame.display.flip()
                time.sleep(0.03)
        """
        assert recorded(self.START, body).loop.source == "present"

    def test_a_loop_that_is_entered_again_is_the_same_loop(self):
        body = """
            def scene():
                clock = pygame.time.Clock()
                for _ in range(11):
                    clock.tick(100)
            for _ in range(3):
                scene()
        """
        assert len(recorded(self.START, body)) == 30

    def test_seconds_lets_the_game_save(self):
        body = """
            while not pygame.event.get(pygame.QUIT):
                pygame.display.flip()
            open("saved", "w").close()
        """
        recorded(self.START, body, arguments=["--seconds", 0.3])
        assert Path("saved").exists()


class TestTk:
    @pytest.fixture(autouse=True)
    def _setup(self, display):
        need("tkinter")

    START = "import tkinter\nroot = tkinter.Tk()\nroot.update()\n"

    def test_the_busiest_timer_is_taken_and_painting_is_work(self):
        body = """
            def poll():
                root.after(5, poll)
            def step(index):
                play(index)
                root.after_idle(burn, 8)
                root.after(30, lambda: step(index + 1)) if index < 25 else root.quit()
            poll()
            step(0)
            root.mainloop()
        """
        loop = recorded(FAULT, self.START, body)
        assert (loop.loop.source, len(loop), loop.period_ms[0]) == ("timer", 24, 30)
        assert min(loop.work_ms) >= 9
        assert culprit(loop) == "load_level"

    def test_an_autosave_is_not_the_game_but_the_cause_of_its_hitches(self):
        body = """
            def step():
                root.after(16, step)
                burn(0.5)
            def autosave(left):
                end = time.perf_counter() + 0.08
                while time.perf_counter() < end:
                    pass
                root.after(450, autosave, left - 1) if left else root.quit()
            step()
            root.after(450, autosave, 7)
            root.mainloop()
        """
        loop = recorded(self.START, body)
        causes = [frame.cause for frame in slow_frames(loop) if frame.ms >= 80]
        assert loop.loop.name == "step (game.py)"
        assert [cause.site and cause.site.function for cause in causes] == ["autosave"] * 7

    def test_a_game_that_seldom_draws_is_not_a_chore(self):
        body = """
            def poll():
                root.after(90, poll)
                burn(0.3)
            def step(left):
                burn(30)
                root.after(450, step, left - 1) if left else root.quit()
            poll()
            root.after(0, step, 6)
            root.mainloop()
        """
        assert recorded(self.START, body).loop.name == "step (game.py)"

    def test_a_slow_timer_that_updates_is_still_a_timer(self):
        body = """
            def step(left):
                burn(260)
                root.update()
                root.after(20, step, left - 1) if left else root.quit()
            root.after(20, step, 6)
            root.mainloop()
        """
        assert recorded(self.START, body).loop.source == "timer"

    def test_a_pause_is_no_frame_and_1_ms_is_no_target(self):
        body = """
            def step(index):
                if index == 10:
                    root.after(600, lambda: root.after(1, step, 11))
                else:
                    root.after(1, step, index + 1) if index < 30 else root.quit()
            step(0)
            root.mainloop()
        """
        stats = recorded(self.START, body).stats()
        assert (stats.frames, stats.target_fps) == (28, None)

    def test_an_update_loop_inside_a_callback(self):
        body = """
            def game():
                for _ in range(60):
                    root.update()
                    time.sleep(0.02)
                root.quit()
            root.after(0, game)
            root.mainloop()
        """
        assert len(recorded(self.START, body)) >= 45

    def test_sprites_that_share_a_callback_stay_apart(self):
        body = """
            def move(left):
                root.after(30, move, left - 1) if left else root.quit()
            for _ in range(5):
                root.after(30, move, 20)
            root.mainloop()
        """
        assert 15 <= len(recorded(self.START, body)) <= 20

    @posix_only
    def test_sigterm_ends_an_idle_application(self):
        body = """
            import subprocess
            def step(left):
                if left:
                    return root.after(5, step, left - 1)
                subprocess.Popen("sleep 1; kill $PPID", shell=True)
            step(10)
            root.mainloop()
        """
        result = steadyframe("run", "-o", "a.frames", script(self.START, body), timeout=30)
        assert (result.returncode, read_capture(Path("a.frames")).complete) == (-15, True)

    def test_a_modal_wait_is_no_hitch(self):
        body = """
            def step(index):
                if index == 10:
                    answer = tkinter.StringVar()
                    root.after(500, answer.set, "yes")
                    root.wait_variable(answer)
                root.after(50, step, index + 1) if index < 25 else root.quit()
            step(0)
            root.mainloop()
        """
        loop = recorded(self.START, body)
        assert (loop.idle_ms[9] > 400, 9 in loop.hitches) == (True, False)

    def test_a_loop_around_update(self):
        body = "for index in range(25):\n    play(index)\n    root.update()\n    time.sleep(0.01)\n"
        loop = recorded(FAULT, self.START, body)
        assert (loop.loop.source, culprit(loop)) == ("update", "load_level")

    def test_turtles_that_show_each_move_make_one_frame_a_round(self):
        body = """
            import turtle
            foes = [turtle.Turtle() for _ in range(4)]
            for foe in foes:
                foe.speed(0)
                foe.penup()
                foe.color("red")
            for index in range(21):
                for foe in foes:
                    foe.setx(index)
                foes[0].sety(index)
        """
        loop = recorded(body)
        assert list(loop.loop.presents) == [5] * 20
        assert min(loop.work_ms) >= 45  # turtle waits 10 ms after each move.

    def test_recording_a_very_quick_game_sets_off_no_collections_in_it(self):
        body = """
            import gc, turtle
            turtle.tracer(0)
            foe, started = turtle.Turtle(), []
            foe.penup()
            foe.setundobuffer(10)
            for index in range(3000):
                if index == 500:
                    gc.callbacks.append(lambda phase, _: phase == "start" and started.append(1))
                foe.setx(index % 50)
                turtle.update()
            assert len(started) <= 2, len(started)
        """
        assert len(recorded(body)) > 2900

    def test_a_timer_leads_the_painter_that_it_calls_on_and_scenery_takes_no_turn(self):
        body = """
            for _ in range(8):
                root.update()
            def paint():
                burn(10)
            def first_paints(left):
                root.after_idle(paint)
                root.after(30, *((first_paints, left - 1) if left else (step, 0)))
            def step(index):
                root.after_idle(paint)
                root.after(20, step, index + 1) if index < 40 else root.quit()
            first_paints(2)
            root.mainloop()
        """
        loop = recorded(self.START, body)
        assert (loop.loop.name, loop.period_ms[-1]) == ("step (game.py)", 20)
        assert "update" not in {turn.loop.source for turn in loop.every_turn}

    def test_painting_is_work_under_attach(self):
        body = """
            from steadyframe import Loop
            from steadyframe.hosts.tk import attach
            attach(root, Loop(30), lambda frame: root.after_idle(burn, 8))
            root.mainloop()
        """
        loop = recorded(self.START, body, arguments=["--seconds", 0.5])
        assert (loop.loop.source, min(loop.work_ms) >= 8) == ("loop", True)


@pytest.mark.parametrize("binding", ["PySide6", "PyQt6"])
class TestQt:
    @pytest.fixture(autouse=True)
    def _setup(self, display, binding):
        need(binding)

    START = """
        from {0}.QtCore import *
        from {0}.QtWidgets import QApplication, QWidget
        app = QApplication([])
        class Game(QWidget):
            index = 0
            def paintEvent(self, event):
                burn(8)
            def step(self):
                play(self.index)
                self.update()
                self.index += 1
                if self.index == 25:
                    app.quit()
            def again(self):
                self.step()
                QTimer.singleShot(30, self.again)
            def timerEvent(self, event):
                self.step()
        game = Game()
        game.show()
    """

    @pytest.mark.parametrize(
        "timer",
        [
            "timer = QTimer(); timer.timeout.connect(game.step); timer.start(30)",
            "t = QTimer(game, singleShot=True, interval=30)\n"
            "t.timeout.connect(lambda: (game.step(), t.start())); t.start()",
            "QTimer.singleShot(30, game.again)",
            "game.startTimer(30)",
            "timer = QBasicTimer(); timer.start(30, game)",
            "import steadyframe.hosts.qt as h\n"
            "h.attach(game, h.Loop(1000 / 30), lambda f: game.step())",
        ],
        ids=["QTimer", "re-armed", "singleShot", "startTimer", "QBasicTimer", "attach"],
    )
    def test_each_kind_of_timer_with_painting_as_work(self, binding, timer):
        loop = recorded(FAULT, self.START.format(binding), timer, "\napp.exec()")
        assert (len(loop), loop.period_ms[0], culprit(loop)) == (24, 30, "load_level")
        assert statistics.median(loop.work_ms) >= 9

    def test_a_modal_dialog_and_a_stopped_timer_are_no_frames(self, binding):
        body = """
            def step():
                game.step()
                if game.index == 5:
                    dialog = QEventLoop()
                    QTimer.singleShot(600, dialog.quit)
                    dialog.exec()
                if game.index == 15:
                    QTimer.singleShot(0, timer.stop)
                    QTimer.singleShot(600, timer.start)
            timer = QTimer(interval=30, timeout=step)
            timer.start()
            app.exec()
        """
        assert len(recorded("play = bool\n", self.START.format(binding), body)) == 22

    def test_a_timer_that_the_game_drops_stops(self, binding):
        body = """
            import gc
            gc.disable()
            def step():
                global timer
                game.index += 1
                if game.index == 10:
                    timer = None
                    QTimer.singleShot(200, app.quit)
            timer = QTimer(interval=0, timeout=step)
            timer.start()
            app.exec()
            assert game.index == 10, game.index
        """
        assert len(recorded(self.START.format(binding), body)) == 9

    def test_single_shot_calls_the_slots_that_it_would_unrecorded(self, binding):
        body = f"""
            from itertools import product
            from {binding}.QtCore import QCoreApplication, QEvent, QObject, QTimer
            app, called, kept = QCoreApplication([]), [], []
            fates = ["kept", "dropped", "deleted"]
            for case in product([QObject, object], [0, 10], fates):
                base, delay, fate = case
                class Sprite(base):
                    def move(self, case=(base.__name__, delay, fate)):
                        called.append(case)
                sprite = Sprite()
                QTimer.singleShot(delay, sprite.move)
                if fate != "dropped":
                    kept.append(sprite)
                if fate == "deleted" and base is QObject:
                    sprite.deleteLater()
                    app.sendPostedEvents(sprite, QEvent.Type.DeferredDelete)
                del sprite
            QTimer.singleShot(200, app.quit)
            app.exec()
            print(sorted(called))
        """
        plain = python(script(body)).stdout
        assert "kept" in plain
        assert steadyframe("run", "-o", "a.frames", "game.py").stdout.startswith(plain)

    def test_no_running_timer_is_left_to_the_collector(self, binding):
        """PySide crashes if a collection frees an object just as an event reaches it."""
        body = """
            import gc
            gc.collect()
            gc.set_debug(gc.DEBUG_SAVEALL)
            def step():
                brief = QTimer(game, singleShot=True)
                brief.timeout.connect(brief.deleteLater)
                brief.start(0)
                game.index += 1
                QTimer.singleShot(5, step) if game.index < 20 else app.quit()
            step()
            app.exec()
            gc.collect()
            assert not [each for each in gc.garbage if type(each).__name__ == "QtTimer"]
        """
        assert len(recorded(self.START.format(binding), body)) == 18

    def test_work_is_null_where_painting_cannot_be_seen(self, binding):
        body = f"""
            from {binding} import QtCore, QtGui
            app, window, timer = QtGui.QGuiApplication([]), QtGui.QWindow(), QtCore.QTimer()
            window.show()
            timer.start(20)
            app.exec()
        """
        assert recorded(body, arguments=["--seconds", 0.5]).stats().work_mean_ms is None


def test_pyglet_takes_one_window_and_its_sleep_is_waiting(display):
    need("pyglet")
    body = """
        import itertools, pyglet
        windows = [pyglet.window.Window(32, 32, vsync=False) for _ in range(2)]
        indexes = itertools.count()
        def update(dt):
            index = next(indexes)
            play(index) if index < 25 else pyglet.app.exit()
        pyglet.clock.schedule_interval(update, 1 / 20)
        pyglet.app.run(1 / 20)
    """
    loop = recorded(FAULT, body)
    assert (loop.loop.source, loop.stats().target_fps, culprit(loop)) == (
        "present",
        None,
        "load_level",
    )
    assert 20 <= len(loop) <= 27
    assert statistics.median(loop.work_ms) < 0.8 * statistics.median(loop.frametime_ms)


@pytest.mark.parametrize(
    ("module", "source", "target"),
    [
        ("pygame.examples.stars", "clock", 60),
        ("pygame.examples.aliens", "clock", 40),
        ("pygame.examples.chimp", "clock", 60),
        ("freegames.bounce", "timer", 20),
        ("arcade.examples.sprite_collect_coins", "present", None),
        ("pyqtgraph.examples.scrollingPlots", "timer", 20),
    ],
)
def test_other_peoples_programs(display, module, source, target):
    need(module.partition(".")[0], *["PyQt6"] * module.startswith("pyqtgraph"))
    result = steadyframe("run", "-o", "a.frames", "--seconds", 2, "-m", module)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False)
    capture = read_capture(Path("a.frames"))
    loop = load("a.frames")
    assert (capture.complete, loop.loop.source, loop.stats().target_fps) == (True, source, target)
    assert loop.loop.description in result.stdout
    assert "calling mainloop" not in result.stdout
    sites = capture.stacks.sites
    assert f"{module.rpartition('.')[2]}.py" in {site.file for site in sites if site.own}
