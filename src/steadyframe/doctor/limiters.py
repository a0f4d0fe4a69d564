"""Ways to pace a loop that has no window."""

import asyncio
import time
from collections.abc import Callable, Iterator
from itertools import count

from steadyframe.core.clock import SECOND
from steadyframe.core.loop import Loop
from steadyframe.doctor.trial import Trial


def _waits(trial: Trial) -> Iterator[int]:
    """Runs the frames, and yields the nanoseconds from each to an absolute deadline."""
    origin = time.perf_counter_ns()
    for slot in count(1):
        if not trial.frame():
            return
        yield max(0, origin + round(slot * SECOND / trial.fps) - time.perf_counter_ns())


def to_deadlines(trial: Trial, wait_ns: Callable[[int], object]) -> None:
    for remaining in _waits(trial):
        wait_ns(remaining)


def plain_sleep(trial: Trial) -> None:
    to_deadlines(trial, lambda remaining: time.sleep(remaining / SECOND))


def loop(trial: Trial, *, spin: bool = True) -> None:
    for _ in Loop(trial.fps, spin=spin):
        if not trial.frame():
            return


async def asyncio_sleep(trial: Trial) -> None:
    for remaining in _waits(trial):
        await asyncio.sleep(remaining / SECOND)


async def async_loop(trial: Trial) -> None:
    async for _ in Loop(trial.fps):
        if not trial.frame():
            return


def pygame_tick(trial: Trial, method: str = "tick") -> None:
    import pygame

    tick = getattr(pygame.time.Clock(), method)
    while trial.frame():
        tick(trial.fps)
