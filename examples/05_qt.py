"""`attach` replaces a QTimer. PyQt6 works the same way."""

from PySide6.QtWidgets import QApplication, QLabel, QWidget

from steadyframe import Loop
from steadyframe.hosts.qt import attach

app = QApplication([])
window = QWidget()
window.resize(480, 240)
ball = QLabel("O", window)
loop = Loop(fps=60)


def on_frame(frame):
    ball.move(round(200 * frame.time) % 480, 110)
    window.setWindowTitle(f"{loop.meter.fps:.1f} fps")


attach(window, loop, on_frame)
window.show()
app.exec()
