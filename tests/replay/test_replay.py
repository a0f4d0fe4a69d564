"""Whatever a game learns from outside, it learns again."""

import json
import operator
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import cli, cli_json, need, need_program, real_time, script, steadyframe
from taping import START, assert_replays, edit, game, play, replay, replay_json

from steadyframe.analysis import load


def test_events_timers_clocks_and_chance():
    game(
        """
        clocks = time.time(), time.monotonic_ns(), time.perf_counter(), time.process_time()
        dates = datetime.datetime.now(), datetime.date.today(), time.strftime("%X")
        ticks = pygame.time.get_ticks(), dt, clock.get_rawtime(), clock.get_fps()
        chance = random.random(), random.Random().random(), uuid.uuid4(), os.urandom(2)
        seen += [(number, event.dict.get("pos")) for event in events]
        seen += ["timer" for event in events if event.type == pygame.USEREVENT]
        show(seen, clocks, dates, ticks, chance, list({"a", "b", "c", "d", "e"}))
        """,
        before="""
        import datetime, pickle, uuid
        random.seed()
        pygame.time.set_timer(pygame.USEREVENT, 15)
        seen = []
        """,
        after="print(seen, clocks, dates, ticks, chance, pickle.loads(pickle.dumps(dates)))",
        frames=30,
    )
    printed = play().stdout.splitlines()[0]
    assert "(97, 2)" in printed
    assert "timer" in printed
    result = replay()
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, printed)
    assert "Every picture is the same as in the play, in all 30 frames" in result.stdout
    assert "without the display's cost" in result.stdout
    assert play().stdout.splitlines()[0] != printed


@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
@real_time
def test_real_keys_a_mouse_and_a_resized_window(display):
    xdotool = need_program("xdotool")
    game(
        """
        held = pygame.key.get_pressed()[pygame.K_a], pygame.key.get_mods(), screen.get_size()
        mouse = pygame.mouse.get_pos(), pygame.mouse.get_pressed(), pygame.mouse.get_rel()
        seen.add((held[0], mouse[1][0], held[2]))
        show(held, mouse, events)
        if number == 1:
            open("ready", "w").write(str(pygame.display.get_wm_info().get("window")))
        if any(event.type == pygame.KEYUP and event.key == pygame.K_TAB for event in events):
            break
        """,
        "screen, seen = pygame.display.set_mode((64, 48), pygame.RESIZABLE), set()",
        "print(sorted(seen))",
        frames=2000,
    )
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(play)
        while not playing.done() and not (Path("ready").exists() and Path("ready").read_text()):
            time.sleep(0.02)
        window = Path("ready").read_text()
        moves = f"mousemove --window {window} 9 9 sleep .2 keydown a mousedown 1 sleep .1 keyup a"
        rest = f"mouseup 1 windowsize {window} 90 70 sleep .2 key Tab"
        subprocess.run([xdotool, *moves.split(), *rest.split()], check=True)
        printed = playing.result().stdout.splitlines()[0]
    assert "(True, True, (64, 48))" in printed
    assert "(90, 70)" in printed
    assert_replays()


def test_sleeping_until_a_thread_has_loaded():
    game(
        "show(dt, time.time())",
        """
        loader = threading.Thread(target=time.sleep, args=[0.2])
        loader.start()
        while loader.is_alive():
            time.sleep(0.001)
        """,
    )
    play()
    assert_replays()


def test_a_loop_on_another_thread():
    script(
        """
        import threading, pygame
        def main():
            screen, clock = pygame.display.set_mode((9, 9)), pygame.time.Clock()
            for _ in range(20):
                pygame.event.get()
                screen.fill(pygame.time.get_ticks())
                pygame.display.flip()
                clock.tick(200)
        threading.Thread(target=main).start()
        """
    )
    play()
    assert assert_replays()["frames"] == 20


def test_numpy():
    need("numpy")
    game("show(numpy.random.rand(), numpy.random.default_rng().random())", "import numpy")
    play()
    assert_replays()


def test_sound():
    game(
        """
        channel = sound.play() if number % 7 == 0 else channel
        busy = pygame.mixer.get_busy(), channel.get_busy(), sound.get_num_channels()
        seen.add(busy[0])
        show(busy)
        """,
        before="sound, seen = pygame.mixer.Sound(buffer=bytes(2000)), set()",
        after="""
        sound.play()
        while pygame.mixer.get_busy():
            pass
        print(sorted(seen))
        """,
        frames=30,
    )
    printed = play().stdout.splitlines()[0]
    assert "True" in printed
    assert replay().stdout.splitlines()[0] == printed
    assert_replays()


def test_a_joystick_that_is_no_longer_there():
    script(
        """
        import os, pygame
        class Stick:
            def __init__(self, id): pass
            def get_axis(self, axis): return os.getpid() % 97 + axis
            def get_hat(self, hat): return (1, -1)
        if "PLAYING" in os.environ:
            pygame.joystick.Joystick, pygame.joystick.get_count = Stick, lambda: 1
        """,
        name="site/sitecustomize.py",
    )
    game(
        "show(sticks[0].get_axis(1), sticks[0].get_hat(0))",
        "sticks = [pygame.joystick.Joystick(at) for at in range(pygame.joystick.get_count())]",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)
        play()
    assert_replays()


def test_typed_lines():
    game("show(name)", "name = input('Name? ')")
    result = steadyframe("run", "--tape", "play.tape", "game.py", stdin=None, input="Ada\n")
    assert result.returncode == 0
    assert_replays()


def test_events_that_carry_objects():
    game(
        "show([event.level.size for event in events if hasattr(event, 'level')])",
        """
        class Level:
            size = 3
        def post():
            pygame.event.post(pygame.event.Event(pygame.USEREVENT, level=Level()))
        post()
        threading.Timer(0.03, post).start()
        pygame.time.set_timer(pygame.event.Event(pygame.USEREVENT + 1, level=Level()), 20)
        """,
    )
    play()
    assert_replays()


WAYS_TO_WAIT = {
    "sleep": "time.sleep(max(0, 0.005 - (time.perf_counter() - start)))",
    "delay": "pygame.time.delay(3)",
    "spin": "while time.perf_counter() < start + 0.004: spins += 1",
    "polling": "while pygame.time.get_ticks() < 8 * number: seen += pygame.event.get()",
    "event": "seen.append(pygame.event.wait(3))",
    "ours": "seen.append((ours.tick(200), ours.get_fps()))",
    "none": "pass",
}


@pytest.mark.parametrize("way", WAYS_TO_WAIT)
def test_ways_to_wait(way):
    script(
        START,
        f"""
        from steadyframe.hosts.pygame import Clock
        ours, seen, spins, began = Clock(), [], 0, time.time()
        for number in range(20):
            start = time.perf_counter()
            seen += pygame.event.get()
            show(start, spins, seen[-3:])
            pygame.display.update()
            {WAYS_TO_WAIT[way]}
        print(time.time() - began > 0)
        """,
    )
    assert play().stdout.startswith("True")
    assert assert_replays()["frames"] == 20


@pytest.mark.parametrize("loop", ["for frame in loop", "async for frame in loop"])
def test_our_loop(loop):
    script(
        START,
        f"""
        import asyncio, steadyframe
        async def main():
            loop = steadyframe.Loop(100, step_rate=240, pump=pygame.event.get)
            {loop}:
                show(frame.dt, frame.steps, frame.alpha, frame.late, frame.pumped, loop.meter.fps)
                pygame.display.flip()
                if frame.index == 5:
                    with loop.loading():
                        time.sleep(0.05)
                if frame.index == 20:
                    break
        asyncio.run(main())
        """,
    )
    play()
    assert_replays("-o", "replay.frames", "game.py")
    stats = cli_json("stats", "replay.frames")
    assert (stats["frames"], stats["target_fps"]) == (20, 100)


def test_a_loop_with_no_window():
    script(
        """
        import random, steadyframe
        loop = steadyframe.Loop(200)
        print([(loop.tick().dt, random.random()) for _ in range(10)])
        """
    )
    printed = play().stdout.splitlines()[0]
    result = replay()
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, printed)
    assert "no pictures to check" in result.stdout


def test_asyncio():
    script(
        START,
        """
        import asyncio
        beats = []
        async def beat():
            while True:
                await asyncio.sleep(0.013)
                beats.append(asyncio.get_running_loop().time())
        async def main():
            task = asyncio.create_task(beat())
            for _ in range(20):
                show(pygame.event.get(), beats)
                pygame.display.flip()
                await asyncio.sleep(0.005)
        asyncio.run(main())
        """,
    )
    play()
    assert_replays()


def test_pygame_zero():
    need("pgzero")
    script(
        """
        import random
        WIDTH = HEIGHT = 40
        spots = []
        clock.schedule_interval(lambda: spots.append(random.randrange(40)), 0.03)
        def update(dt):
            spots.append(int(dt * 1000))
        def draw():
            screen.clear()
            for at, spot in enumerate(spots):
                screen.draw.circle((at, spot), 2, "red")
        """
    )
    play("--seconds", 0.3, "-m", "pgzero", "game.py")
    assert_replays("-m", "pgzero", "game.py")


@real_time
def test_waits_are_counted_but_not_waited():
    game("show(number)\nif number == 30: pygame.time.wait(300)", frames=60)
    edit("tick(200)", "tick(100)")
    play()
    edit("wait(300)", "wait(600_000)")
    assert_replays("-o", "replay.frames", "game.py")
    stats = cli_json("stats", "replay.frames")
    assert stats["median_ms"] == pytest.approx(10, abs=0.5)
    assert stats["max_ms"] == pytest.approx(600_000, abs=100)


def test_a_menu_with_no_clock_inside_a_frame():
    menu = """
        if number == 10:
            for _ in range(40):
                pygame.event.get()
                pygame.display.flip()
    """
    game(menu, "screen = pygame.display.set_mode((1600, 1200))")
    play()
    assert_replays("-o", "replay.frames", "game.py")
    log = load("replay.frames")
    assert all(each.own_ms[at] == 0 for each in log.capture.loops for at in range(each.frames))
    assert all(map(operator.ge, log.frametime_ms, log.work_ms))


@real_time
def test_counting_many_calls_makes_no_hitch():
    walls = """
        class Hero:
            place = property(lambda self: 1)
        def collide(hero):
            for wall in range(15_000):
                max(hero.place, hero.place)
    """
    game("collide(Hero())", walls, frames=400)
    edit("tick(200)", "tick(60)")
    play()
    assert_replays("-o", "replay.frames", "game.py")
    log = load("replay.frames")
    counted = {row for row, facts in log.loop.facts.items() if any(f.value > 9999 for f in facts)}
    # A busy machine may make a hitch of any frame.
    assert len(counted - set(log.hitches)) > len(counted) / 2


@real_time
def test_time_in_a_stand_in_belongs_to_the_line_that_called_it():
    level = """
        pygame.image.save(pygame.Surface((2000, 2000)), "art.png")
        def next_level():
            for _ in range(5):
                pygame.image.load("art.png")
    """
    game("if number == 30: next_level()", level, frames=60)
    play()
    assert_replays("-o", "replay.frames", "game.py")
    for capture in ("play.frames", "replay.frames"):
        first = cli_json("explain", capture)["findings"][0]
        assert (first["function"], first["call"]) == ("next_level", "pygame.image.load")


def test_seconds_ends_the_replay_as_it_ended_the_play():
    game("if any(event.type == pygame.QUIT for event in events): break", "", "print('bye')", 10**6)
    play("--seconds", 0.2, "game.py")
    result = replay()
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "bye")


def test_watching():
    game("show(events, dt)")
    play()
    assert_replays("--watch", "game.py")


class TestOptimisations:
    """The tape is made once, and each edit leaves the pictures as they were."""

    FRAME = """
        def age(born):
            return pygame.time.get_ticks() - born
        ages = [age(born) for born in range(300)]
        late = time.time()
        keys = [pygame.key.get_pressed()[pygame.K_a] for _ in range(9)]
        show(sum(ages), late, keys[0], dt, events, random.random())
        for x in range(4):
            pygame.display.update((x, 0, 1, 1))
        """
    EDITS = (
        ("[age(born) for born in range(300)]", "[300 * age(0) - sum(range(300))]"),
        ("late = time.time()", "late = [time.time() + age(0) * 0 for _ in range(5000)][-1]"),
        (
            "    events = pygame",
            "    time.monotonic(), pygame.time.get_ticks()\n    events = pygame",
        ),
        ("age(", "years("),
        ("range(9)", "range(1)"),
        ("range(4)", "range(0)"),
        ("pygame.event.get()", "list(iter(pygame.event.poll, pygame.event.Event(0)))"),
        ("import pygame", "import pygame, tempfile, uuid; tempfile.mktemp()"),
        ("    show(sum", "    time.sleep(0.001)\n    show(sum"),
    )

    def test_they_replay(self):
        game(self.FRAME)
        play()
        for old, new in self.EDITS:
            edit(old, new)
        assert assert_replays()["frames"] == 20

    def test_converting_an_image(self):
        game(
            "screen.blit(image, (number, 0))",
            "image = pygame.Surface((8, 8), pygame.SRCALPHA)\nimage.fill((9, 99, 199, 255))",
        )
        play()
        edit("blit(image,", "blit(image.convert(),")
        assert_replays()

    @pytest.mark.parametrize("body", ["pass", "time.sleep(0.0005)"])
    def test_a_new_wait_for_the_clock_ends(self, body):
        game("show(pygame.key.get_mods(), dt)")
        play()
        burn = f"    end = time.time() + 0.002\n    while time.time() < end: {body}\n"
        edit("    show(pygame", burn + "    show(pygame")
        assert_replays()


class TestDifferences:
    @pytest.fixture(autouse=True)
    def _tape(self):
        game("show(number)")
        play()

    def test_one_pixel_in_one_frame(self):
        edit("show(number)", "show(number); number == 7 and screen.set_at((63, 47), (0, 0, 1))")
        found = replay_json()
        assert (found["frames"], found["same_pictures"], found["first_difference"]) == (
            20,
            False,
            7,
        )
        assert found["reason"].startswith("game.py changed since the tape was made")

    def test_a_crash(self):
        edit("show(number)", "show(number); 1 / (number - 5)")
        result = replay()
        assert result.returncode == 1
        assert "differ from frame 5 on" in result.stdout
        assert "crashed in <module> (game.py:" in result.stdout

    def test_a_game_that_ends_early(self):
        edit("range(20)", "range(12)")
        assert replay_json()["first_difference"] == 12

    def test_a_game_that_would_go_on_for_ever(self):
        edit("range(20)", "range(10**12)")
        edit("    events = pygame.event.get()", "    try: pygame.event.get()\n    except: pass")
        assert assert_replays()["frames"] == 20

    def test_a_hang(self, monkeypatch):
        monkeypatch.setattr("steadyframe.launch.replaying.PATIENCE", 3)
        edit("show(number)", "show(number)\n    while number == 5: pass")
        result = cli("replay", "--json", "--tape", "play.tape", "game.py")
        found = json.loads(result.stdout)
        assert (result.exit_code, found["first_difference"]) == (1, 5)
        assert "hung" in found["reason"]


def test_what_no_tape_holds_is_reported():
    game("show(os.getpid() if number > 3 else 0)")
    play()
    assert replay_json()["first_difference"] == 4


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import pyglet.window", "it uses pyglet"),
        ("print('no frames')", "no picture from pygame"),
        ("import pygame\npygame.display.set_mode((9, 9), pygame.OPENGL)", "OpenGL"),
    ],
)
def test_other_programs_are_refused(code, reason):
    script("", name="pyglet/__init__.py"), script("", name="pyglet/window.py")
    script(code)
    Path("play.tape").write_text("old")
    assert reason in play(status=2).stderr
    assert [path.read_text() for path in Path().glob("*.tape")] == ["old"]
