"""Tk keeps its own main loop; `attach` replaces `after`."""

import tkinter

from steadyframe import Loop
from steadyframe.hosts.tk import attach

root = tkinter.Tk()
canvas = tkinter.Canvas(root, width=480, height=240, background="black")
canvas.pack()
ball = canvas.create_oval(0, 0, 24, 24, fill="white")
loop = Loop(fps=60)


def on_frame(frame):
    canvas.moveto(ball, 200 * frame.time % 480, 108)
    root.title(f"{loop.meter.fps:.1f} fps")


attach(root, loop, on_frame)
root.mainloop()
