"""The loop around the game, shared by the window and the terminal."""

from collections.abc import Callable, Iterable, Iterator

from steadyframe.core.clock import MILLISECOND, SYSTEM_CLOCK
from steadyframe.core.frame import Frame
from steadyframe.core.loop import Loop
from steadyframe.demo.game import Breakout

STEP_RATE = 120
TARGETS = {"1": 30, "2": 60, "3": 144, "4": 240, "5": None}
LOADS_MS = (0, 4, 8, 12, 20)
HITCH_MS = 80
KEYS = "arrows move   1-5 target   L load   H hitch   P pause   Esc quit"


class Play:
    def __init__(self, fps: float, seconds: float | None) -> None:
        self.loop = Loop(fps, step_rate=STEP_RATE)
        self.game = Breakout()
        self.seconds = seconds
        self.each_second: Callable[[str], None] | None = None
        self.frame_count = 0
        self._load_ms = 0

    def frames(self) -> Iterator[Frame]:
        elapsed, reported = 0.0, 0
        for frame in self.loop:
            self.frame_count += 1
            elapsed += frame.raw_dt if frame.index else 0
            if self.each_second is not None and int(elapsed) > reported:
                reported = int(elapsed)
                self.each_second(f"{reported:3} s  {self.loop.meter.fps:.2f} fps  {self.status()}")
            if self.seconds is not None and elapsed >= self.seconds:
                return
            yield frame

    def simulate(self, frame: Frame, keys: Iterable[str] = (), steering: int | None = None) -> None:
        for step in frame.steps(keys):
            for key in step.events:
                self._press(key)
            self.game.step(step.dt, steering)
        _work_for(self._load_ms)

    def status(self) -> str:
        target = "uncapped" if self.loop.target_fps is None else f"target {self.loop.target_fps:g}"
        paused = "   paused" if self.loop.paused else ""
        return f"{target}   load {self._load_ms} ms   score {self.game.score}{paused}"

    def _press(self, key: str) -> None:
        if key in TARGETS:
            self.loop.target_fps = TARGETS[key]
        elif key == "l":
            self._load_ms = LOADS_MS[(LOADS_MS.index(self._load_ms) + 1) % len(LOADS_MS)]
        elif key == "h":
            _work_for(HITCH_MS)
        elif key == "p":
            self.loop.paused = not self.loop.paused
        elif key in ("escape", "q"):
            self.loop.stop()


def _work_for(ms: int) -> None:
    SYSTEM_CLOCK.spin_until(SYSTEM_CLOCK.now_ns() + ms * MILLISECOND)
