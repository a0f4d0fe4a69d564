"""An ordinary pygame loop. Only the Clock's import has changed."""

import pygame

from steadyframe.hosts.pygame import Clock

screen = pygame.display.set_mode((480, 240))
clock = Clock()
x = 0.0

while not any(event.type == pygame.QUIT for event in pygame.event.get()):
    x = (x + 0.2 * clock.tick(60)) % 480
    screen.fill("black")
    pygame.draw.circle(screen, "white", (x, 120), 12)
    pygame.display.flip()

print(f"{clock.get_fps():.1f} fps")
