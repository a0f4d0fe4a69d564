"""`attach` replaces `schedule_interval`, and draws the window once a frame."""

import pyglet

from steadyframe import Loop
from steadyframe.hosts.pyglet import attach

window = pyglet.window.Window(480, 240, vsync=False)
ball = pyglet.shapes.Circle(0, 120, 12)


@window.event
def on_draw():
    window.clear()
    ball.draw()


def on_frame(frame):
    ball.x = 200 * frame.time % 480


attach(window, Loop(fps=60), on_frame)
pyglet.app.run(None)
