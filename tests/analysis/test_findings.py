"""Each fault is found first, its advice is given, and following the advice removes the finding.

A program holds the fault and its remedy, and `FIXED` chooses between them.
"""

import json
from pathlib import Path

import pytest
from support import BURN, cli, cli_json, need, real_time, refusal, script, simulated_capture
from support import steadyframe as command

from steadyframe.analysis.findings.advice import ADVICE

PYGAME = """
    import pygame
    pygame.init()
    screen = pygame.display.set_mode((640, 480))
    art = pygame.Surface((640, 480), pygame.SRCALPHA)
    art.fill((40, 90, 160, 200))
    pygame.image.save(art, "art.png")
    clock = pygame.time.Clock()
    def play(frame):
        while not pygame.event.get(pygame.QUIT):
            frame()
            pygame.display.flip()
            clock.tick(60)
"""
LOOP = """
    import gc, threading
    from steadyframe import Loop
    def play(frame):
        for each in Loop(60):
            frame(each.index)
"""
# By the advice's name: what it needs, the finding's kind and function, and the program.
FAULTS = {
    "convert": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        image = pygame.image.load("art.png")
        image = image.convert_alpha() if FIXED else image
        def draw():
            for _ in range(8):
                screen.blit(image, (0, 0))
        play(draw)
        """,
    ),
    "load once": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        kept = pygame.image.load("art.png")
        def draw():
            for _ in range(20):
                image = kept if FIXED else pygame.image.load("art.png")
        play(draw)
        """,
    ),
    "load earlier": (
        "pygame",
        ("spike", "next_level"),
        PYGAME,
        """
        import functools, itertools
        keep = functools.cache if FIXED else lambda function: function
        @keep
        def hero():
            return pygame.image.load("art.png")
        @keep
        def foe():
            return pygame.image.load("art.png")
        def next_level():
            for make in (hero, foe) * 40:
                make()
        frames = itertools.count()
        play(lambda: next(frames) == 20 and next_level())
        """,
    ),
    "font once": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        kept = pygame.font.Font(None, 30)
        def draw():
            for _ in range(400):
                font = kept if FIXED else pygame.font.Font(None, 30)
                font.render("7", False, "white")
        play(draw)
        """,
    ),
    "transform once": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        kept = pygame.transform.rotozoom(art, 30, 3)
        def draw():
            return kept if FIXED else pygame.transform.rotozoom(art, 30, 3)
        play(draw)
        """,
    ),
    "text once": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        font = pygame.font.Font(None, 90)
        kept = font.render("score " * 9, True, "white")
        def draw():
            for _ in range(200):
                text = kept if FIXED else font.render("score " * 9, True, "white")
        play(draw)
        """,
    ),
    "draw once": (
        "pygame",
        ("steady", "draw"),
        PYGAME,
        """
        def draw(surface):
            for at in range(500):
                pygame.draw.circle(surface, "green", (at, 240), 200)
        backdrop = screen.copy()
        draw(backdrop)
        play(lambda: screen.blit(backdrop, (0, 0)) if FIXED else draw(screen))
        """,
    ),
    "batch": (
        "pyglet",
        ("steady", "on_draw"),
        """
        import pyglet
        window, batch = pyglet.window.Window(64, 64, vsync=False), pyglet.graphics.Batch()
        kept = [pyglet.shapes.Rectangle(n, 0, 1, 1, batch=batch) for n in range(500)]
        @window.event
        def on_draw():
            if FIXED:
                return batch.draw()
            for n in range(500):
                pyglet.shapes.Rectangle(n, 0, 1, 1).draw()
        pyglet.app.run()
        """,
    ),
    "tracer": (
        "tkinter",
        ("limiter", "play"),
        """
        import turtle
        FIXED and turtle.tracer(0)
        foes = [turtle.Turtle() for _ in range(5)]
        def play():
            while True:
                for foe in foes:
                    foe.setx(-foe.xcor())
                FIXED and turtle.update()
        play()
        """,
    ),
    "one tick": (
        "pygame",
        ("limiter", "throttle"),
        PYGAME,
        """
        def throttle():
            FIXED or clock.tick(60)
        play(throttle)
        """,
    ),
    "no delay": (
        "pygame",
        ("limiter", "move"),
        PYGAME,
        """
        def move():
            FIXED or pygame.time.wait(40)
        play(move)
        """,
    ),
    "one present": (
        "pygame on screen",
        ("limiter", "move"),
        PYGAME,
        """
        def move():
            for _ in range(100):
                FIXED or pygame.display.update()
        play(move)
        """,
    ),
    "leave the timer": (
        "PySide6",
        ("limiter", "on_move"),
        """
        from PySide6.QtCore import QCoreApplication, QTimer
        app, timer, mouse = QCoreApplication([]), QTimer(), QTimer()
        def on_move():
            if not FIXED or not timer.isActive():
                timer.start(40)
        timer.timeout.connect(lambda: burn(2))
        timer.start(40)
        mouse.timeout.connect(on_move)
        mouse.start(235)
        app.exec()
        """,
    ),
    "delete items": (
        "tkinter",
        ("growth", None),
        """
        import tkinter
        canvas = tkinter.Canvas(width=300, height=200)
        canvas.pack()
        def redraw():
            FIXED and canvas.delete("all")
            canvas.create_rectangle(0, 0, 300, 200, fill="black")
            for at in range(100):
                canvas.create_oval(at, at, at + 20, at + 20, fill="green")
            canvas.after(16, redraw)
        redraw()
        canvas.mainloop()
        """,
    ),
    "keep items": (
        "tkinter",
        ("steady", "redraw"),
        """
        import tkinter
        canvas = tkinter.Canvas(width=20, height=20)
        canvas.pack()
        def redraw():
            if not (FIXED and canvas.find_withtag(1)):
                canvas.delete("all")
                for at in range(6000):
                    canvas.create_rectangle(at, 50, at + 5, 55, fill="green")
            canvas.move(1, 1, 0)
            canvas.after(16, redraw)
        redraw()
        canvas.mainloop()
        """,
    ),
    "fewer items": (
        "tkinter",
        ("display", None),
        """
        import tkinter
        canvas, ground = tkinter.Canvas(width=200, height=200), tkinter.PhotoImage()
        canvas.pack()
        canvas.create_image(0, 0, image=ground, anchor="nw")
        for at in range(20_000):
            box = at % 190, at // 190, at % 190 + 9, at // 190 + 9
            ground.put("green", box) if FIXED else canvas.create_oval(box, fill="green")
        sight = canvas.create_rectangle(0, 0, 200, 200)
        def redraw():
            canvas.move(sight, 0, 0)
            canvas.after(16, redraw)
        redraw()
        canvas.mainloop()
        """,
    ),
    "blit": (
        "",
        ("steady", "draw"),
        LOOP,
        # Only the name of matplotlib's function matters, so a library of one class stands in.
        """
        import pathlib, sys
        library = pathlib.Path("site-packages/matplotlib").absolute()
        library.mkdir(parents=True, exist_ok=True)
        (library / "__init__.py").touch()
        (library / "axis.py").write_text("class Axis:\\n def draw(self): sum(range(3_000_000))")
        sys.path.insert(0, str(library.parent))
        from matplotlib.axis import Axis
        def draw(index):
            (FIXED and index) or Axis().draw()
        play(draw)
        """,
    ),
    "remove entries": (
        "",
        ("growth", "move"),
        LOOP,
        """
        sparks = []
        def move(index):
            sparks.extend(range(40))
            if FIXED:
                del sparks[:-40]
            end = time.perf_counter() + len(sparks) / 300_000
            while time.perf_counter() < end:
                pass
        play(move)
        """,
    ),
    "no collect": (
        "",
        ("gc", "tidy"),
        LOOP,
        """
        world = [[] for _ in range(1_000_000)]
        def tidy(index):
            FIXED or gc.collect()
        play(tidy)
        """,
    ),
    "freeze": (
        "",
        ("gc", None),
        LOOP,
        """
        import functools
        world = [[] for _ in range(2_000_000)]
        gc.collect()
        FIXED and gc.freeze()
        full_collection = functools.partial(gc.collect)  # Stands in for one that Python starts.
        play(lambda index: index % 20 == 10 and full_collection())
        """,
    ),
    "task": (
        "",
        ("blocked", "fetch"),
        """
        import asyncio
        from steadyframe import Loop
        async def fetch():
            await asyncio.sleep(0.1)
        async def main():
            async for frame in Loop(60):
                if frame.index % 20 == 10:
                    asyncio.create_task(fetch()) if FIXED else await fetch()
        asyncio.run(main())
        """,
    ),
    "wait elsewhere": (
        "",
        ("blocked", "read_camera"),
        LOOP,
        """
        def read_camera(index):
            threading.Event().wait(0.06)
        if FIXED:
            threading.Thread(target=list, args=[map(read_camera, range(999))], daemon=True).start()
        play(bool if FIXED else read_camera)
        """,
    ),
    "process": (
        "",
        ("thread", "relight"),
        LOOP,
        """
        import multiprocessing
        def relight():
            while True:
                light = sum(range(3_000_000))
        if __name__ == "__main__":
            worker = multiprocessing.get_context("spawn").Process if FIXED else threading.Thread
            worker(target=relight, daemon=True).start()
            play(bool)
        """,
    ),
}


def findings_of(*parts, seconds=2.0):
    result = command("run", "--force", "-o", "a.frames", "--seconds", seconds, script(BURN, *parts))
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    return cli_json("explain", "a.frames")["findings"]


def test_every_piece_of_advice_is_tried():
    assert FAULTS.keys() == ADVICE.keys()


@real_time
@pytest.mark.parametrize("name", FAULTS)
def test_following_the_advice_removes_the_finding(name, request):
    needs, (kind, function), *program = FAULTS[name]
    need(*needs.split()[:1])
    if needs:
        request.getfixturevalue("headless" if needs in ("pygame", "PySide6") else "display")
    seconds = 4 if kind == "growth" else 2
    first = findings_of("FIXED = False\n", *program, seconds=seconds)[0]
    assert first["advice"] == ADVICE[name][1].format(remedy="convert_alpha()"), first
    assert (first["kind"], function and first["function"]) == (kind, function)
    after = findings_of("FIXED = True\n", *program, seconds=seconds / 2)
    assert first["advice"] not in [each["advice"] for each in after]


@real_time
def test_a_finding_gives_its_line_and_calls_and_the_source_only_while_unchanged(headless):
    need("pygame")
    (first, *_) = findings_of("FIXED = False\n", *FAULTS["load once"][2:])
    lines = Path("game.py").read_text().splitlines()
    assert (first["call"], first["calls_per_frame"]) == ("pygame.image.load", 20)
    assert first["source"] == lines[first["line"] - 1].strip()
    Path("game.py").write_text("\n".join(["# edited", *lines]))
    assert cli_json("explain", "a.frames")["findings"][0]["source"] is None


@real_time
def test_a_game_that_presents_only_after_a_change_keeps_its_rate(headless):
    need("pygame")
    game = """
        for index in range(90):
            pygame.event.get()
            if index % 2:
                pygame.display.flip()
                clock.tick(60)
            else:
                clock.tick(60)
    """
    assert findings_of(PYGAME, game, seconds=60) == []
    assert cli_json("stats", "a.frames")["frames"] == 89


@real_time
def test_an_operator_is_not_charged_to_the_line_after_it():
    game = """
        def contains():
            return -1 in big
        def innocent():
            return 1
        def frame(index):
            if index % 20 == 10:
                contains()
            innocent()
        big = list(range(12_000_000))
        play(frame)
    """
    first = findings_of(LOOP, game)[0]
    # Where no dump can be had, only the function around it is sure.
    assert first["function"] == "contains" or (first["function"], first["line"]) == ("frame", None)
    assert "innocent" not in cli("explain", "a.frames").stdout.partition("An ordinary")[0]


@real_time
def test_where_keeps_the_stretches_in_which_a_function_ran_and_speedscope_gets_its_stacks():
    game = """
        def boss():
            burn(8)
        play(lambda index: boss() if index >= 90 else None)
    """
    findings_of(LOOP, game, seconds=3)
    whole, part = (cli_json("stats", "a.frames", *flags) for flags in ([], ["--where", "boss"]))
    assert 30 <= part["frames"] <= whole["frames"] - 45
    assert "no frames in which bos " in refusal("explain", "a.frames", "--where", "bos")
    assert cli("export", "a.frames", "-o", "a.speedscope.json").exit_code == 0
    document = json.loads(Path("a.speedscope.json").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = [[names[at] for at in stack] for stack in document["profiles"][0]["samples"]]
    assert ["<module>", "play", "<lambda>", "boss", "burn"] in [stack[:5] for stack in stacks]


@real_time
def test_a_sleep_in_another_timer_is_the_games_doing(headless):
    need("PySide6")
    game = """
        from PySide6.QtCore import QCoreApplication, QTimer
        app, animation, poll = QCoreApplication([]), QTimer(), QTimer()
        def read_sensor():
            time.sleep(0.1)
        animation.timeout.connect(lambda: burn(3))
        animation.start(16)
        poll.timeout.connect(read_sensor)
        poll.start(700)
        app.exec()
    """
    assert findings_of(game, seconds=3)[0]["function"] == "read_sensor"


@real_time
@pytest.mark.parametrize("is_set_first", [False, True])
def test_a_timer_that_is_set_after_the_work_is_told_why_it_misses_its_rate(display, is_set_first):
    need("tkinter")
    game = f"""
        import tkinter
        root = tkinter.Tk()
        def step():
            {is_set_first} and root.after(100, step)
            time.sleep(0.022)
            {is_set_first} or root.after(100, step)
        step()
        root.mainloop()
    """
    findings_of(game, seconds=1.5)
    assert ("under its timer's rate" in cli("explain", "a.frames").stdout) != is_set_first


def test_only_a_run_with_nothing_wrong_is_called_healthy():
    def verdict(name, work):
        return cli("explain", simulated_capture(name, work=work)).stdout.splitlines()[1]

    assert "healthy" in verdict("good.frames", lambda index: 0.004)
    assert "was slow" in verdict("slow.frames", lambda index: 0.03)
    assert "No cause was seen for 1 hitch" in verdict("hitch.frames", lambda at: 0.09 * (at == 50))


@real_time
def test_a_pygame_call_is_named_though_it_calls_python_to_find_its_files(headless):
    need("pygame")
    slow_disk = """
        import pygame, pygame.pkgdata as data
        pygame.font.init()
        slowly = "import time; time.sleep(0.08); return find(name)"
        data.find = data.getResource
        exec(compile(f"def getResource(name): {slowly}", data.__file__, "exec"), vars(data))
        play(lambda index: index == 20 and pygame.font.Font(None, 9))
    """
    assert findings_of(LOOP, slow_disk, seconds=1)[0]["call"] == "pygame.font.Font"
