import asyncio
import sys
import time

import pytest
from support import need

from steadyframe import Loop
from steadyframe.testing import FakeClock


@pytest.fixture(params=["asyncio"] + ["uvloop"] * (sys.platform != "win32"))
def run(request):
    need(request.param)
    return __import__(request.param).run


async def take(loop, count, each=lambda frame: None):
    frames = []
    async for frame in loop:
        frames.append(frame)
        each(frame)
        if len(frames) == count:
            break
    return frames


def test_the_rate_is_exact_and_a_fake_clock_takes_no_real_time(run, clock):
    run(take(Loop(0.5, clock=clock), 201, lambda frame: clock.advance(0.008)))
    assert clock.elapsed == pytest.approx(400.008, abs=1e-9)


@pytest.mark.parametrize("fps", [None, 1000])
def test_other_tasks_run_between_any_two_frames_over_budget(run, fps):
    async def main():
        order, queue = [], asyncio.Queue()

        async def other():
            while True:
                order.append(await queue.get())

        def each(frame):
            order.append("frame")
            asyncio.get_running_loop().call_later(0, queue.put_nowait, "task")
            time.sleep(0.003)

        task = asyncio.create_task(other())
        await take(Loop(fps), 10, each)
        task.cancel()
        return order

    assert run(main()) == ["frame", "task"] * 9 + ["frame"]


def test_cancelling_is_clean_and_the_loop_can_go_on(run):
    async def main():
        loop = Loop(0.001)
        task = asyncio.create_task(take(loop, 2))
        await asyncio.sleep(0.1)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert len(asyncio.all_tasks()) == 1
        loop.target_fps = 100
        return await take(loop, 2)

    assert [frame.index for frame in run(main())] == [1, 2]


def test_another_task_can_stop_a_very_long_wait(run):
    async def main():
        loop = Loop(0.001)
        asyncio.get_running_loop().call_later(0.1, loop.stop)
        return await take(loop, 5)

    assert len(run(main())) == 1


def test_in_a_browser_it_never_blocks_or_spins():
    class Browser(FakeClock):
        can_block = False

        def host_delay(self, seconds):
            self.advance(seconds + 0.0007)
            return 0

        def sleep(self, seconds):
            raise AssertionError("blocked")

        def spin_until(self, deadline_ns):
            raise AssertionError("spun")

    clock = Browser()
    asyncio.run(take(Loop(60, clock=clock), 601))
    assert clock.elapsed == pytest.approx(10, abs=0.001)
