"""The plainest game loop: pump events, update, count FPS."""

import pygame

from steadyframe import Loop

screen = pygame.display.set_mode((480, 240))
loop = Loop(fps=60)
x = 0.0

for frame in loop:
    if any(event.type == pygame.QUIT for event in pygame.event.get()):
        break
    x = (x + 200 * frame.dt) % 480

    screen.fill("black")
    pygame.draw.circle(screen, "white", (x, 120), 12)
    pygame.display.flip()
    pygame.display.set_caption(f"{loop.meter.fps:.1f} fps")

print(f"{loop.meter.fps:.1f} fps")
