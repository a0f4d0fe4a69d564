import heapq
import math
from itertools import count

import pytest

from steadyframe import Loop
from steadyframe.hosts.driver import Driver
from steadyframe.testing import FakeClock


class Toolkit(FakeClock):
    """A main loop whose timers fire on a grid. Notes how long it is ever kept from its events."""

    def __init__(self, tick):
        super().__init__()
        self.tick, self.queue, self.order, self.blocked = tick, [], count(), []

    def host_delay(self, seconds):
        return seconds

    def run(self):
        while self.queue:
            due, _, callback = heapq.heappop(self.queue)
            self.advance(max(0, due - self.elapsed))
            before = self.elapsed
            callback()
            self.blocked.append(self.elapsed - before)

    def call_later(self, seconds, callback):
        due = (
            math.ceil((self.elapsed + seconds) / self.tick) * self.tick if seconds else self.elapsed
        )
        heapq.heappush(self.queue, (due, next(self.order), callback))

    def call_when_idle(self, callback):
        self.call_later(0, callback)

    def close(self):
        pass


def drive(toolkit, fps, work=0.0, **options):
    loop, frames = Loop(fps, clock=toolkit, **options), []

    def on_frame(frame):
        if toolkit.elapsed > 10:
            return loop.stop()
        frames.append(frame)
        return toolkit.advance(work)

    Driver(toolkit, loop, on_frame)
    return frames


@pytest.mark.parametrize("tick", [0.001, 0.015625])
def test_the_period_is_not_interval_plus_work(tick):
    toolkit = Toolkit(tick)
    frames = drive(toolkit, 50, work=0.008)
    toolkit.run()
    assert abs(len(frames) - 1 - 500) <= 1


@pytest.mark.parametrize("options", [{}, {"pump": lambda: None}])
@pytest.mark.parametrize("fps", [3, 60, 144])
def test_frames_are_on_time_and_events_wait_under_2_ms(fps, options):
    toolkit = Toolkit(0.001)
    frames = drive(toolkit, fps, **options)
    toolkit.run()
    assert max(frame.late for frame in frames[10:]) == 0
    assert max(toolkit.blocked) < 0.002


def test_a_timer_on_the_windows_tick_is_made_exact(monkeypatch):
    monkeypatch.setattr("steadyframe.core.relay.WORST_TIMER", 17_000_000)
    toolkit = Toolkit(0.015625)
    frames = drive(toolkit, 30)
    toolkit.run()
    assert sum(frame.late > 0 for frame in frames[50:]) < 0.1 * len(frames)
    assert max(toolkit.blocked) < 0.002


def test_two_loops_keep_their_rates():
    toolkit = Toolkit(0.001)
    fast, slow = drive(toolkit, 144, work=0.002), drive(toolkit, 50, work=0.004)
    toolkit.run()
    assert (len(fast) - 1, len(slow) - 1) == pytest.approx((1440, 500), abs=1)


def test_bad_arguments():
    toolkit, loop = Toolkit(0.001), Loop()
    with pytest.raises(TypeError, match="loop must be"):
        Driver(toolkit, 60, print)
    with pytest.raises(TypeError, match="on_frame must be"):
        Driver(toolkit, loop, None)
    driver = Driver(toolkit, loop, print)
    with pytest.raises(ValueError, match="already drives"):
        Driver(toolkit, loop, print)
    driver.close()
