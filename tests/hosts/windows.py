"""One small interface over a real window of each toolkit, for the hosts' contract."""

import importlib
import sys
import time


class Tk:
    def __init__(self):
        import tkinter

        from steadyframe.hosts.tk import attach

        self.attach, self.window = attach, tkinter.Tk()
        self.window.geometry("300x300+0+0")
        self.run, self.quit, self.close = (
            self.window.mainloop,
            self.window.quit,
            self.window.destroy,
        )
        self.process_events = self.window.update

    def another(self):
        return Tk()

    def later(self, seconds, callback):
        self.window.after(round(seconds * 1000), callback)

    def on_key(self, callback):
        self.window.bind("<Key>", lambda event: callback(event.keysym))
        self.window.focus_force()

    def paint_then(self, callback):
        self.window.after_idle(callback)

    def timers_left(self):
        return len(self.window.tk.call("after", "info"))


class Qt:
    def __init__(self, binding):
        from steadyframe.hosts.qt import attach

        self.core = importlib.import_module(f"{binding}.QtCore")
        widgets = importlib.import_module(f"{binding}.QtWidgets")
        self.app = widgets.QApplication.instance() or widgets.QApplication([])
        self.painted = painted = []
        self.key_handlers = key_handlers = []

        class Window(widgets.QWidget):
            def paintEvent(self, event):
                while painted:
                    painted.pop()()

            def keyPressEvent(self, event):
                key_handlers[0](event.text())

        self.attach, self.window = attach, Window()
        self.window.setGeometry(0, 0, 300, 300)
        self.window.show()
        self.run, self.quit, self.close = self.app.exec, self.app.exit, self.window.close
        self.process_events = self.app.processEvents
        # Without a hook of the application's own, PyQt aborts.
        sys.excepthook = lambda *error: sys.__excepthook__(*error)

    def another(self):
        return Qt(self.core.__name__.partition(".")[0])

    def later(self, seconds, callback):
        self.core.QTimer.singleShot(round(seconds * 1000), callback)

    def on_key(self, callback):
        self.key_handlers.append(callback)
        self.window.activateWindow()

    def paint_then(self, callback):
        self.painted.append(callback)
        self.window.update()

    def timers_left(self):
        return sum(timer.isActive() for timer in self.window.findChildren(self.core.QTimer))


class Pyglet:
    def __init__(self):
        import pyglet

        from steadyframe.hosts.pyglet import attach

        self.pyglet, self.attach = pyglet, attach
        self.window = pyglet.window.Window(300, 300, vsync=False)
        self.quit, self.close = pyglet.app.exit, self.window.close
        self.painted = []
        self.window.push_handlers(on_draw=lambda: self.painted and self.painted.pop()() and None)

    def run(self):
        self.pyglet.app.run(None)

    def another(self):
        return Pyglet()

    def process_events(self):
        self.pyglet.clock.tick()
        self.window.dispatch_events()

    def later(self, seconds, callback):
        self.pyglet.clock.schedule_once(lambda _dt: callback(), seconds)

    def on_key(self, callback):
        self.window.push_handlers(on_text=callback)

    def paint_then(self, callback):
        self.painted.append(callback)

    def timers_left(self):
        pending = self.pyglet.clock.get_default()._schedule_interval_items
        return sum(item.func.__name__ == "_fire" for item in pending)


def open_window(name):
    host = Tk() if name == "tkinter" else Pyglet() if name == "pyglet" else Qt(name)
    for _ in range(20):  # Until it is on the screen.
        host.process_events()
        time.sleep(0.005)
    return host
