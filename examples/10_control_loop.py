"""A 1 kHz controller with no window. After a stall, stale cycles are skipped, not replayed."""

from steadyframe import Loop

loop = Loop(fps=1000, overrun="skip")
position = velocity = 0.0
missed = 0

for frame in loop:
    missed += frame.missed
    force = 40 * (1.0 - position) - 12 * velocity
    velocity += force * frame.dt
    position += velocity * frame.dt
    if frame.time >= 2:
        break

stats = loop.meter.stats()
print(
    f"position {position:.3f}, {stats.mean_fps:.1f} Hz, p99 {stats.p99_ms:.3f} ms, {missed} missed"
)
