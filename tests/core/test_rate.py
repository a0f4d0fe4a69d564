import math
import random
from bisect import bisect_right
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import starts

from steadyframe import Loop
from steadyframe.testing import FakeClock


def exactly(expected):
    return pytest.approx(expected, abs=1e-9)


def intervals_in(seconds, loop, clock):
    return bisect_right(starts(loop, clock, round(1.2 * seconds * loop.target_fps)), seconds) - 1


def test_the_period_is_not_cut_to_whole_milliseconds(clock):
    frames = list(islice(Loop(60, clock=clock), 601))
    assert clock.elapsed == exactly(10)
    assert [frame.dt for frame in frames] == exactly([1 / 60] * 601)


def test_oversleep_does_not_add_up():
    clock = FakeClock(oversleep=0.0013)
    assert abs(intervals_in(10, Loop(60, spin=False, clock=clock), clock) - 600) <= 1


@pytest.mark.parametrize("fps", [60, 12, 0.5])
def test_without_spinning_each_wait_ends_one_oversleep_late(fps):
    clock = FakeClock(oversleep=0.0013)
    late = [frame.late for frame in islice(Loop(fps, spin=False, clock=clock), 1, 9)]
    assert late == exactly([0.0013] * 8)


class CoarseClock(FakeClock):
    def sleep(self, seconds):
        self.advance(math.ceil((self.elapsed + seconds) * 64) / 64 - self.elapsed)


@pytest.mark.parametrize("spin", [False, True])
@pytest.mark.parametrize(("fps", "slack"), [(60, 1), (144, 3)])
def test_a_coarse_system_timer_keeps_the_rate(fps, slack, spin):
    clock = CoarseClock()
    assert abs(intervals_in(10, Loop(fps, spin=spin, clock=clock), clock) - 10 * fps) <= slack


@pytest.mark.parametrize("spin", [False, True])
def test_no_frame_starts_early_when_sleep_returns_early(spin):
    class EarlyClock(FakeClock):
        def sleep(self, seconds):
            self.advance(seconds - 0.0009 if seconds > 0.002 else seconds)

    clock = EarlyClock()
    times = starts(Loop(60, spin=spin, clock=clock), clock, 100)
    assert all(time >= index / 60 - 1e-9 for index, time in enumerate(times))


@pytest.mark.parametrize(
    ("overrun", "ends_at", "next_starts", "missed"),
    [
        ("recover", 135, [135, 145], 2),
        ("restart", 135, [135, 145], 2),
        ("skip", 135, [140, 150], 3),
        ("burst", 135, [135, 135, 135, 140], 0),
        ("recover", 114, [114, 120], 0),
        ("burst", 114, [114, 120], 0),
        ("restart", 114, [114, 124], 0),
        ("skip", 114, [120, 130], 1),
    ],
)
def test_overrun_policies(clock, overrun, ends_at, next_starts, missed):
    loop = Loop(100, overrun=overrun, clock=clock)
    starts(loop, clock, 11)
    clock.advance(ends_at / 1000 - 0.1)
    assert loop.tick().missed == missed
    times = [clock.elapsed, *starts(loop, clock, len(next_starts) - 1)]
    assert times == exactly([ms / 1000 for ms in next_starts])


def test_a_burst_is_at_most_max_dt_long(clock):
    loop = Loop(60, overrun="burst", clock=clock)
    loop.tick()
    clock.advance(3.001)
    assert starts(loop, clock, 30).count(3.001) == 15


def refresh(clock, hz):
    return lambda frame: (math.floor((clock.elapsed + 0.003) * hz) + 1) / hz - clock.elapsed


@pytest.mark.parametrize("hz", [59.94, 60.05, 60.5])
def test_the_limiter_does_not_fight_vsync(clock, hz):
    times = starts(Loop(60, vsync=True, clock=clock), clock, 6001, refresh(clock, hz))
    assert max(b - a for a, b in pairwise(times)) < 1.01 / hz


def test_the_cap_holds_when_presenting_stops_blocking(clock):
    loop = Loop(60, vsync=True, clock=clock)
    starts(loop, clock, 600, refresh(clock, 59.94))
    times = starts(loop, clock, 601)
    assert 600 / (times[-1] - times[0]) == pytest.approx(60, rel=0.02)


def test_a_new_target_counts_from_the_last_frame(clock):
    loop = Loop(10, clock=clock)
    starts(loop, clock, 2)
    loop.target_fps = 50
    assert starts(loop, clock, 2) == exactly([0.12, 0.14])
    loop.target_fps = None
    assert starts(loop, clock, 2, lambda frame: 0.001) == exactly([0.14, 0.141])
    loop.target_fps = 100
    assert starts(loop, clock, 1) == exactly([0.151])


def test_a_new_target_cuts_a_long_wait_short(clock):
    def pump():
        if clock.elapsed > 1:
            loop.target_fps = 60

    loop = Loop(0.1, pump=pump, clock=clock)
    _, second, third = starts(loop, clock, 3)
    assert 1 < second < 1.02
    assert third - second == exactly(1 / 60)


@given(st.floats(0.5, 2000), st.integers(0, 2**32), st.floats(0, 0.0005), st.booleans())
def test_no_drift_at_any_rate_with_any_work_under_budget(fps, seed, oversleep, spin):
    clock, chance = FakeClock(oversleep), random.Random(seed)
    loop = Loop(fps, spin=spin, clock=clock)
    times = starts(loop, clock, 200, lambda frame: chance.uniform(0, 0.99) / fps)
    assert all(-1e-9 <= time - index / fps <= oversleep + 1e-9 for index, time in enumerate(times))


def test_a_day_at_59_94_is_within_one_frame():
    clock = FakeClock(oversleep=0.0001)
    frames = round(59.94 * 86_400)
    last = next(islice(Loop(59.94, spin=False, clock=clock), frames, None))
    assert clock.elapsed == pytest.approx(86_400, abs=1 / 59.94)
    assert last.time == pytest.approx(clock.elapsed + 1 / 59.94, abs=1e-3)
