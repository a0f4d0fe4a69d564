"""pygame and pygame-ce: a drop-in `Clock`, and an on-screen `Overlay`."""

from steadyframe.hosts.pygame.clock import Clock
from steadyframe.hosts.pygame.overlay import Overlay

__all__ = ["Clock", "Overlay"]
