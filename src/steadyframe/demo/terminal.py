"""The demo playing itself in a terminal."""

from typing import TYPE_CHECKING

from steadyframe.demo import game as rules
from steadyframe.demo.play import Play

if TYPE_CHECKING:
    from rich.console import Console

COLUMNS, ROWS = 60, 18
# Terminals are slow to redraw, so the game runs at its rate and is shown at this one.
REDRAWS_A_SECOND = 30
BARS = "_.-:=+*#"


def play_in_terminal(play: Play, console: "Console") -> None:
    from rich.live import Live
    from rich.text import Text

    next_redraw = 0.0
    with Live(console=console, auto_refresh=False, transient=True) as live:
        for frame in play.frames():
            play.simulate(frame)
            if frame.time >= next_redraw:
                next_redraw += 1 / REDRAWS_A_SECOND
                live.update(Text(picture(play, frame.alpha), no_wrap=True), refresh=True)


def picture(play: Play, alpha: float) -> str:
    cells = [[" "] * COLUMNS for _ in range(ROWS)]

    def put(x: float, y: float, text: str) -> None:
        column = max(0, min(COLUMNS - len(text), int(x * COLUMNS / rules.WIDTH)))
        row = max(0, min(ROWS - 1, int(y * ROWS / rules.HEIGHT)))
        cells[row][column : column + len(text)] = text

    for column, row in play.game.bricks:
        put(column * rules.BRICK_WIDTH, rules.BRICKS_TOP + row * rules.BRICK_HEIGHT, "[====]")
    ball, paddle_x = play.game.positions(alpha)
    put(paddle_x - rules.PADDLE_WIDTH / 2, rules.PADDLE_Y, "^" * 9)
    put(*ball, "O")
    meter, budget_ms = play.loop.meter, 1000 / (play.loop.target_fps or 60)
    graph = "".join(
        "!" if is_hitch else BARS[min(len(BARS) - 1, round(2 * ms / budget_ms))]
        for ms, is_hitch in meter.recent(COLUMNS)
    )
    return "\n".join(
        [
            f"{meter.fps:.2f} fps   {play.status()}   Ctrl-C quits",
            f"+{'-' * COLUMNS}+",
            *(f"|{''.join(row)}|" for row in cells),
            f" {graph} frame time",
        ]
    )
