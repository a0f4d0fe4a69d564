import _thread
import math
import signal
import threading
from fractions import Fraction
from itertools import count, islice, pairwise

import pytest
from support import python

import steadyframe
from steadyframe import FpsMeter, Loop, LoopStopped


@pytest.mark.parametrize(
    "value", [0, -1, math.nan, math.inf, "60", True, [60], 1j, 10**400, 1e-300]
)
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("fps", lambda value: Loop(value)),
        ("step_rate", lambda value: Loop(step_rate=value)),
        ("max_dt", lambda value: Loop(max_dt=value)),
        ("window", lambda value: FpsMeter(value)),
        ("target_fps", lambda value: setattr(Loop(), "target_fps", value)),
    ],
)
def test_a_bad_number_names_its_argument(name, use, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must be a finite number above 0"):
        use(value)


def test_other_bad_arguments():
    with pytest.raises(ValueError, match=r"overrun must be one of .*'burst'.*not 'drop'"):
        Loop(overrun="drop")
    with pytest.raises(TypeError, match="pump"):
        Loop(pump=3)
    with pytest.raises(TypeError, match="clock"):
        Loop(clock=object())
    with pytest.raises(ValueError, match="speed"):
        Loop().speed = -1


def test_a_fraction_is_a_rate(clock):
    assert Loop(Fraction(30000, 1001), clock=clock).tick().dt == pytest.approx(1001 / 30000)


def test_holding_a_key_does_not_speed_the_loop_up(clock):
    keys = count()
    frames = list(islice(Loop(30, pump=keys.__next__, clock=clock), 301))
    assert clock.elapsed == 10
    assert [key for frame in frames for key in frame.pumped] == list(range(next(keys)))


def test_a_slow_loop_is_pumped_about_every_10_ms(clock):
    pumps = []
    frames = list(islice(Loop(2, pump=lambda: pumps.append(clock.elapsed), clock=clock), 4))
    assert [(frame.dt, frame.pumped) for frame in frames] == [(0.5, ())] * 4
    assert max(b - a for a, b in pairwise(pumps)) <= 0.0101
    assert len(pumps) < 160


@pytest.mark.parametrize("fps", [None, 60])
def test_the_pump_runs_before_every_frame_even_over_budget(clock, fps):
    for frame in islice(Loop(fps, pump=lambda: "event", clock=clock), 10):
        assert frame.pumped == ("event",)
        clock.advance(0.05)


def test_a_slow_pump_does_not_delay_frames(clock):
    frames = list(islice(Loop(20, pump=lambda: clock.advance(0.004), clock=clock), 20))
    assert max(frame.late for frame in frames) == 0


def test_an_exception_from_the_pump_reaches_the_caller_and_loses_no_key(clock):
    fault = KeyError("pump")
    results = iter([None, "a", fault, "b"])

    def pump():
        if (result := next(results, None)) is fault:
            raise fault
        return result

    loop = Loop(10, pump=pump, clock=clock)
    with pytest.raises(KeyError) as caught:
        list(loop)
    assert caught.value is fault
    assert loop.tick().pumped == ("a", "b")


def test_stop_is_final(clock):
    loop = Loop(1, pump=lambda: loop.stop() if clock.elapsed > 2.5 else None, clock=clock)
    assert len(list(loop)) == 3
    assert clock.elapsed < 2.52
    assert list(loop) == []
    with pytest.raises(LoopStopped):
        loop.tick()


def test_iterating_again_or_nested_continues_the_loop(clock):
    loop, seen = Loop(clock=clock), []
    for frame in islice(loop, 2):
        seen += [frame.index, *(inner.index for inner in islice(loop, 2))]
    assert [*seen, next(iter(loop)).index] == list(range(7))


def test_stop_from_another_thread_ends_a_very_long_wait():
    loop = Loop(0.001)
    threading.Timer(0.2, loop.stop).start()
    assert len(list(loop)) == 1


def test_ctrl_c_ends_a_very_long_wait():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            list(Loop(0.001))
    finally:
        signal.signal(signal.SIGINT, handler)


def test_the_public_names():
    names = ["FpsMeter", "Frame", "Loop", "LoopStopped", "Stats", "Step", "record", "zone"]
    assert steadyframe.__all__ == names
    assert all(callable(getattr(steadyframe, name)) for name in names)


def test_importing_loads_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import steadyframe, steadyframe.testing;"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert python("-c", code).stdout.strip() == "{'steadyframe'}"
