"""The demo in a pygame window."""

import os
import sys
from functools import lru_cache
from typing import TYPE_CHECKING

from steadyframe.demo import game as rules
from steadyframe.demo.play import KEYS, Play
from steadyframe.hosts.pygame import Overlay

if TYPE_CHECKING:
    import pygame

BACKGROUND, TEXT, FAINT = (28, 32, 44), (235, 238, 245), (150, 158, 178)
DISPLAY_VARIABLES = {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"}
BRICKS = [(232, 93, 117), (240, 150, 80), (240, 210, 96), (96, 196, 140), (92, 160, 235)]


def open_window() -> "pygame.Surface | None":
    """None if there is no display. Raises ImportError without pygame."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    # Without these SDL would print complaints of its own while it looked for a display.
    if sys.platform == "linux" and not DISPLAY_VARIABLES & os.environ.keys():
        return None
    try:
        pygame.display.init()
        if pygame.display.get_driver() not in ("dummy", "offscreen"):
            pygame.display.set_caption("steadyframe demo")
            return pygame.display.set_mode((rules.WIDTH, rules.HEIGHT))
    except pygame.error:
        pass
    pygame.display.quit()
    return None


def play_in_window(play: Play, screen: "pygame.Surface") -> None:
    import pygame

    overlay = Overlay(play.loop)
    render = lru_cache(maxsize=8)(pygame.font.Font(None, 22).render)
    steering = None  # The game plays itself until an arrow is pressed.
    for frame in play.frames():
        events = pygame.event.get()
        if any(event.type == pygame.QUIT for event in events):
            break
        held = pygame.key.get_pressed()
        if steering is not None or held[pygame.K_LEFT] or held[pygame.K_RIGHT]:
            steering = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
        keys = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
        play.simulate(frame, keys, steering)

        screen.fill(BACKGROUND)
        for column, row in play.game.bricks:
            x, y = column * rules.BRICK_WIDTH, rules.BRICKS_TOP + row * rules.BRICK_HEIGHT
            screen.fill(BRICKS[row], (x + 1, y + 1, rules.BRICK_WIDTH - 2, rules.BRICK_HEIGHT - 2))
        ball, paddle_x = play.game.positions(frame.alpha)
        paddle = (paddle_x - rules.PADDLE_WIDTH / 2, rules.PADDLE_Y, rules.PADDLE_WIDTH, 10)
        pygame.draw.rect(screen, TEXT, paddle, border_radius=5)
        pygame.draw.circle(screen, TEXT, ball, rules.BALL_RADIUS)
        status, help_text = render(play.status(), True, TEXT), render(KEYS, True, FAINT)
        screen.blit(status, status.get_rect(topright=(rules.WIDTH - 12, 12)))
        screen.blit(help_text, help_text.get_rect(midbottom=(rules.WIDTH / 2, rules.HEIGHT - 8)))
        overlay.draw(screen)
        pygame.display.flip()
    pygame.quit()
