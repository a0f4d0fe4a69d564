import statistics
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import starts

from steadyframe import FpsMeter, Loop, Stats
from steadyframe.core.stats import find_hitches


def measured(clock, intervals_ms):
    meter = FpsMeter(clock=clock)
    meter.tick()
    for ms in intervals_ms:
        clock.advance(ms / 1000)
        meter.tick()
    return meter


def test_fps_is_not_a_mean_of_rates(clock):
    assert measured(clock, [10, 30] * 25).fps == 50


def test_fps_with_no_time_passed(clock):
    assert FpsMeter(clock=clock).fps == 0
    assert measured(clock, []).fps == 0
    assert measured(clock, []).stats() == Stats()
    assert measured(clock, [0] * 19).fps == 0
    assert measured(clock, [0] * 19).stats().mean_fps == 0
    assert measured(clock, [20]).fps == 50


def test_fps_is_refreshed_once_a_window_from_the_time_that_really_passed(clock):
    assert measured(clock, [300] * 4 + [10] * 99).fps == pytest.approx(4 / 1.2)
    assert measured(clock, [300] * 4 + [10] * 100).fps == 100


def test_the_average_does_not_hide_a_hitch(clock):
    meter = measured(clock, [16.4] * 59 + [32.4])
    assert (meter.fps, meter.stats().hitches, meter.stats().max_ms) == (60, 1, 32.4)
    assert meter.recent(2) == [(16.4, False), (32.4, True)]


def test_one_percent_low(clock):
    meter = measured(clock, [10] * 990 + [20] * 9 + [200])
    stats = meter.stats()
    assert (stats.mean_fps, stats.low_1pct_fps) == pytest.approx((97.28, 26.32), abs=0.005)
    assert (stats.max_ms, stats.median_ms, stats.p99_ms) == pytest.approx((200, 10, 10.1))
    assert meter.low_1pct_fps == stats.low_1pct_fps


def test_history_is_bounded(clock):
    assert measured(clock, [1] * 5000).stats().frames == 2000


def test_loading_is_neither_a_frame_nor_game_time(clock):
    loop = Loop(60, clock=clock)
    for frame in islice(loop, 120):
        if frame.index == 70:
            with loop.loading():
                clock.advance(2)
                with loop.loading():
                    clock.advance(3)
    stats = loop.meter.stats()
    assert (frame.time, loop.meter.fps, stats.mean_fps) == pytest.approx((2, 60, 60))
    assert (stats.hitches, stats.work_p99_ms, loop.dropped_time) == (0, 0, 0)


def test_a_progress_screen_inside_loading_has_no_hitches_and_no_game_time(clock):
    loop = Loop(50, clock=clock)
    starts(loop, clock, 40)
    with loop.loading():
        starts(loop, clock, 3, lambda frame: 0.3)
    assert (loop.tick().time, loop.meter.stats().max_ms) == (pytest.approx(41 / 50), 20)


def test_a_loop_reports_its_budget(clock):
    loop = Loop(50, clock=clock)
    starts(loop, clock, 20, lambda frame: 0.005)
    stats = loop.meter.stats()
    assert (stats.target_fps, stats.work_mean_ms, stats.budget_used_pct) == (50, 5, 25)


def test_a_change_of_target_is_no_hitch(clock):
    loop = Loop(144, clock=clock)
    for loop.target_fps, frames in [(144, 50), (20, 3), (144, 50)]:
        starts(loop, clock, frames)
    assert loop.meter.stats().hitches == 0


@given(st.lists(st.sampled_from([1, 2, 4, 6, 8, 12, 16, 17, 24, 40]), max_size=200))
def test_hitches_follow_their_definition(times):
    def is_hitch(at):
        typical = statistics.median(times[max(0, at - 15) : at + 16])
        return times[at] >= 1.5 * typical and times[at] >= typical + 4

    assert find_hitches(times) == list(filter(is_hitch, range(len(times))))
