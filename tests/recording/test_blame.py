"""Planted faults in real time. They assert causes, never speed."""

import os
import sys
from pathlib import Path

import pytest
from support import (
    BURN,
    cause_of,
    cli,
    posix_only,
    python,
    real_time,
    recorded,
    script,
    steadyframe,
)

from steadyframe.analysis import load
from steadyframe.analysis.blame import slow_frames
from steadyframe.analysis.ordinary import ordinary_frame

pytestmark = real_time

GAME = """
    from steadyframe import Loop
    def steady():
        burn(4)
    for frame in Loop(60):
        steady()
        if frame.index == 20:
            fault()
        if frame.index == 40:
            break
"""


def line_of(text, name="game.py"):
    return next(n for n, line in enumerate(Path(name).read_text().splitlines(), 1) if text in line)


def test_a_spike_is_blamed_on_its_function_with_file_and_line():
    script(BURN, "def load_level():\n    size = 1\n    burn(80)\n", name="levels/world.py")
    cause = cause_of(recorded("from levels.world import load_level as fault\n", GAME), 20)
    line = line_of("burn(80)", "levels/world.py")
    assert (cause.kind, cause.stack[1][:3]) == ("code", ("load_level", "levels/world.py", line))
    assert "frame 20 took" in cli("explain", "run.frames").stdout


def test_a_hitch_that_thins_out_down_a_long_chain_still_has_a_cause():
    chain = "".join(
        f"def step{n}():\n    burn({100 * 0.7**n:.0f})\n    step{n + 1}()\n" for n in range(8)
    )
    log = recorded(chain, "step8 = int\nfault = step0\n", GAME)
    cause = cause_of(log, 20)
    assert (cause.kind, cause.site.function) in {("code", "step1"), ("code", "step2")}


def test_an_extra_sleep_beside_the_usual_one_is_the_games():
    game = """
        for index in range(40):
            burn(2)
            if index == 20:
                time.sleep(0.3)
            time.sleep(0.014)
    """
    worst = slow_frames(recorded(game))[0].cause
    assert (worst.kind, worst.site.line) == ("code", line_of("sleep(0.3)"))


def test_functions_that_only_hand_their_time_on_are_not_listed():
    game = """
        from steadyframe import Loop
        def think():
            sum(n for n in range(80_000))
        def paint():
            sum(n for n in range(80_000))
        def update():
            think()
        def main():
            for frame in Loop(60):
                update()
                paint()
                if frame.index == 90:
                    break
        main()
    """
    listed = ordinary_frame(recorded(game)).telling_functions
    assert {each.site.function for each in listed} == {"think", "paint"}


def test_a_helper_that_every_frame_uses_is_not_the_cause():
    cause = cause_of(recorded("def fault():\n    burn(80)\n", GAME), 20)
    assert (cause.site[:3], cause.call) == (("fault", "game.py", line_of("burn(80)")), "burn")
    assert cause.ms > 60


@pytest.mark.parametrize(
    ("setup", "statement", "call"),
    [
        ("", "sum(range(15_000_000))", "sum"),
        ("", "time.sleep(0.15)", "time.sleep"),
        ("import json; text = json.dumps([1.5] * 3_000_000)", "json.loads(text)", "json.loads"),
        ("import threading", "threading.Event().wait(0.15)", "threading.Event.wait"),
        ("", "[n * n for n in range(4_000_000)]", None),
    ],
)
def test_the_library_call_beneath_is_named(setup, statement, call):
    cause = cause_of(recorded(f"{setup}\ndef fault():\n    return {statement}\n", GAME), 20)
    assert cause.kind == "code"
    assert (cause.site.function, cause.call) == ("fault", call)


OPERATOR = """
    big = list(range(1000)) * 10_000
    def fault():
        found = -1 in big
        return {}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be asked for the stack")
@pytest.mark.parametrize("then", ["found", "repr(found)"])
def test_a_slow_operator_gets_its_line(then):
    cause = cause_of(recorded(OPERATOR.format(then), GAME), 20)
    assert (cause.site[:3], cause.call) == (("fault", "game.py", line_of("in big")), None)


@pytest.mark.parametrize(
    ("then", "call"), [("repr(found)", None), ("repr(found), sum(range(60_000_000))", "sum")]
)
def test_under_record_the_call_after_a_slow_operator_is_not_blamed(then, call):
    game = f"from steadyframe import record\nwith record('a.frames'):{GAME}"
    assert python(script(BURN, OPERATOR.format(then), game)).returncode == 0
    cause = cause_of(load("a.frames"), 20)
    assert (cause.site.function, cause.call) == ("fault", call)
    assert cause.site.line == (call and line_of("sum("))


@posix_only
def test_a_stopped_process_is_not_blamed_on_the_call_that_it_was_in():
    setup = """
        import ctypes
        def fault():
            ctypes.PyDLL(None).system(b"kill -STOP $PPID; sleep 3; kill -CONT $PPID; sleep 0.01")
    """
    assert cause_of(recorded(setup, GAME), 20).kind == "stopped"


@pytest.mark.parametrize("ms", [100, 2000])
def test_a_call_that_blocks_and_keeps_the_gil_is_blamed(ms):
    call = f'"kernel32").Sleep({ms})' if os.name == "nt" else f"None).poll(None, 0, {ms})"
    cause = cause_of(recorded(f"import ctypes\ndef fault():\n    ctypes.PyDLL({call}\n", GAME), 20)
    assert (cause.kind, cause.site.function) == ("code", "fault")


def test_garbage_collection():
    setup = "import gc\nlive = [[] for _ in range(1_500_000)]\nfault = gc.collect\n"
    assert cause_of(recorded(setup, GAME), 20).kind == "gc"


def test_a_thread_that_holds_the_gil_makes_a_late_wake_up():
    setup = """
        import threading
        def fault():
            threading.Timer(0.02, sum, [range(40_000_000)]).start()
    """
    assert cause_of(recorded(setup, GAME.replace("Loop(60)", "Loop(15)")), 20).kind == "woke-late"


def test_blocked_presenting_is_known_by_name_under_record():
    script("""
        import time, types
        from steadyframe import Loop, record
        display = types.SimpleNamespace(flip=time.sleep)
        with record("a.frames"):
            for frame in Loop(60):
                display.flip(1 if frame.index == 20 else 0)
                if frame.index == 40:
                    break
    """)
    assert python("game.py").returncode == 0
    assert cause_of(load("a.frames"), 20).kind == "present"


def test_a_slow_pump_is_events():
    setup = """
        import queue, functools
        slow = queue.Queue()
        fault = functools.partial(slow.put, 0.1)
        pump = iter(map(time.sleep, iter(lambda: slow.get() if slow.qsize() else 0, None))).__next__
    """
    assert cause_of(recorded(setup, GAME.replace("(60)", "(60, pump=pump)")), 20).kind == "events"


def test_another_task_that_holds_up_an_async_loop_is_named():
    loop = recorded("""
        import asyncio
        from steadyframe import Loop
        def parse_message():
            sum(range(30_000_000))
        async def main():
            async for frame in Loop(20):
                if frame.index == 10:
                    asyncio.get_running_loop().call_later(0.01, parse_message)
                if frame.index == 20:
                    break
        asyncio.run(main())
    """)
    assert cause_of(loop, 10).site.function == "parse_message"


def test_a_slow_await_is_not_blamed_on_the_line_that_started_asyncio():
    loop = recorded("""
        import asyncio
        from steadyframe import Loop
        async def main():
            async for frame in Loop(20):
                burn(6)
                await asyncio.sleep(0.3 if frame.index == 10 else 0.03)
                if frame.index == 20:
                    break
        asyncio.run(main())
    """)
    cause = cause_of(loop, 10)
    assert (cause.kind, cause.site.function, cause.call) == ("await", "main", "asyncio.sleep")
    assert "<module>" not in {each.site.function for each in ordinary_frame(loop).functions}


def test_an_ordinary_frame_is_broken_down():
    loop = recorded("""
        from steadyframe import Loop
        def physics():
            burn(6)
        def draw():
            burn(2)
        for frame in Loop(60):
            physics()
            draw()
            if frame.index == 90:
                break
    """)
    times = {each.site.function: each.total_ms for each in ordinary_frame(loop).functions}
    assert times["burn"] > times["physics"] > times["draw"] > 0


def test_warm_up_that_is_cut_off_is_not_in_the_ordinary_frame():
    game = GAME.replace("== 20", "< 5").replace("== 40", "== 90")
    loop = recorded("def fault():\n    burn(8)\n", game)
    whole, later = (
        {each.site.function for each in ordinary_frame(part).functions}
        for part in (loop, loop.between(0.1, None))
    )
    assert ("fault" in whole, "fault" in later, "steady" in later) == (True, False, True)


def test_repeated_causes_are_grouped():
    recorded("def fault():\n    burn(60)\n", GAME.replace("index == 20", "index % 10 == 5"))
    assert "4 hitches," in cli("explain", "run.frames").stdout.partition("By cause")[2]


def test_an_environment_inside_the_games_folder_is_not_own_code():
    script(BURN, "def slow():\n    burn(80)\n", name=".venv/lib/site-packages/library.py")
    setup = """
        import sys
        sys.path.append(".venv/lib/site-packages")
        import library
        def fault():
            library.slow()
    """
    cause = cause_of(recorded(setup, GAME), 20)
    assert (cause.site.function, cause.call) == ("fault", "library.slow")


def test_a_long_c_call_that_ends_the_work_is_seen():
    loop = recorded("""
        import json
        from steadyframe import Loop
        text = json.dumps([1.5] * 1_500_000)
        def parse():
            return json.loads(text)
        for frame in Loop(60):
            burn(4)
            if frame.index % 10 == 5:
                parse()
            if frame.index == 100:
                break
    """)
    assert [cause_of(loop, index).call for index in range(5, 100, 10)].count("json.loads") >= 8


def test_a_sample_counts_though_the_sampler_is_held_up_just_after_taking_it():
    setup = """
        from steadyframe.recording.sampling.snapshot import Snapshots
        def take_and_stall(*arguments, take=Snapshots.take_at):
            sample = take(*arguments)
            if sample.stack and sample.stack[0][0] is fault.__code__:
                time.sleep(0.3)
            return sample
        def fault():
            sum(range(15_000_000))
        Snapshots.take_at = take_and_stall
    """
    cause = cause_of(recorded(setup, GAME), 20)
    assert (cause.kind, cause.call) == ("code", "sum")


def test_the_sampler_keeps_none_of_the_games_variables():
    game = script(
        BURN,
        """
        import gc, weakref
        from steadyframe import Loop
        class Sprite: pass
        def update():
            sprite = Sprite()
            burn(4)
            return weakref.ref(sprite)
        for frame in Loop(None):
            assert update()() is None and gc.isenabled()
            if frame.index == 60:
                break
    """,
    )
    result = steadyframe("run", "-o", "run.frames", game)
    assert (result.returncode, result.stderr) == (0, "")
    assert ordinary_frame(load("run.frames")).functions


def test_the_sampler_starts_no_collection():
    """From Python 3.12 any thread may be handed a collection that another set off, so this game
    sets off none: it makes no container while it is watched."""
    game = script("""
        import gc, threading, time
        from steadyframe import Loop, record
        def sleep_and_count(hoard):
            gc.callbacks.append(lambda *_: threads.add(threading.get_ident()))
            gc.set_threshold(1, 10**9)
            time.sleep(0.5)
            gc.callbacks.pop()
        threads = set()
        with record("a.frames"):
            loop = Loop(None)
            loop.tick()
            time.sleep(0.2)  # For the sampler to start.
            # Empties the free lists, which hide allocations.
            sleep_and_count([((n,), (n, n), (n, n, n), [], {}) for n in range(3000)])
            loop.tick()
        print(len(threads - {threading.get_ident()}))
    """)
    assert python(game).stdout == "0\n"
    assert "sleep_and_count" in {site.function for site in load("a.frames").loop.stacks.sites}
