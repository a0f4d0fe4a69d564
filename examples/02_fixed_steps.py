"""Draw at 144 fps, simulate at a fixed 60, and show the overlay. Space jumps; P pauses."""

import pygame

from steadyframe import Loop
from steadyframe.hosts.pygame import Overlay

screen = pygame.display.set_mode((480, 360))
loop = Loop(fps=144, step_rate=60)
overlay = Overlay(loop)
height = last_height = speed = 0.0

for frame in loop:
    events = pygame.event.get()
    if any(event.type == pygame.QUIT for event in events):
        break
    for step in frame.steps(event.key for event in events if event.type == pygame.KEYDOWN):
        if pygame.K_p in step.events:
            loop.paused = not loop.paused
        if pygame.K_SPACE in step.events:
            speed = 600
        speed -= 900 * step.dt
        last_height, height = height, max(0, height + speed * step.dt)

    screen.fill("gray15")
    shown = last_height + (height - last_height) * frame.alpha
    pygame.draw.circle(screen, "white", (240, 340 - shown), 12)
    overlay.draw(screen)
    pygame.display.flip()
