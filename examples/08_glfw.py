"""GLFW: the loop pumps the window's events, also while it waits."""

import glfw

from steadyframe import Loop

glfw.init()
window = glfw.create_window(480, 240, "steadyframe", None, None)
glfw.make_context_current(window)
glfw.swap_interval(1)
loop = Loop(fps=60, vsync=True, pump=glfw.poll_events)

for _frame in loop:
    if glfw.window_should_close(window):
        break
    # Draw with OpenGL here.
    glfw.swap_buffers(window)
    glfw.set_window_title(window, f"{loop.meter.fps:.1f} fps")

glfw.terminate()
