"""The rules of breakout, in a field of 640 by 480. It draws nothing and reads no clock."""

import math

WIDTH, HEIGHT = 640, 480
COLUMNS, ROWS = 10, 5
BRICK_WIDTH, BRICK_HEIGHT, BRICKS_TOP = WIDTH // COLUMNS, 20, 110
PADDLE_WIDTH, PADDLE_Y, PADDLE_SPEED = 96, 430, 520
BALL_RADIUS, BALL_SPEED = 7, 340
STEEPEST_BOUNCE = math.radians(60)

Point = tuple[float, float]


class Breakout:
    def __init__(self) -> None:
        self.score = self._returns = 0
        self.bricks: set[tuple[int, int]] = set()
        self.paddle_x = self._last_paddle_x = WIDTH / 2
        self._serve()

    def step(self, dt: float, steering: int | None) -> None:
        """`steering` is -1, 0 or 1; with None the game plays itself."""
        self._last_ball, self._last_paddle_x = self.ball, self.paddle_x
        reach = PADDLE_SPEED * dt
        if steering is None:
            # Off centre by a varying amount, so that the ball does not settle into a rut.
            aim = self.ball[0] + 35 * math.sin(self._returns + 1)
            move = max(-reach, min(reach, aim - self.paddle_x))
        else:
            move = steering * reach
        self.paddle_x = max(PADDLE_WIDTH / 2, min(WIDTH - PADDLE_WIDTH / 2, self.paddle_x + move))
        self._move_ball(dt)

    def positions(self, alpha: float) -> tuple[Point, float]:
        """The ball and the paddle, `alpha` of the way from the step before to the last one."""
        (x0, y0), (x1, y1) = self._last_ball, self.ball
        paddle_x = self._last_paddle_x + (self.paddle_x - self._last_paddle_x) * alpha
        return (x0 + (x1 - x0) * alpha, y0 + (y1 - y0) * alpha), paddle_x

    def _serve(self) -> None:
        if not self.bricks:
            self.bricks = {(column, row) for column in range(COLUMNS) for row in range(ROWS)}
        self.ball: Point = (self.paddle_x, PADDLE_Y - BALL_RADIUS)
        self._last_ball = self.ball
        self._velocity = _heading(0.5)

    def _move_ball(self, dt: float) -> None:
        (x, y), (dx, dy) = self.ball, self._velocity
        x, y = x + dx * dt, y + dy * dt
        if not BALL_RADIUS <= x <= WIDTH - BALL_RADIUS:
            dx = math.copysign(dx, WIDTH / 2 - x)
        if y < BALL_RADIUS:
            dy = abs(dy)
        brick = int(x // BRICK_WIDTH), int((y - BRICKS_TOP) // BRICK_HEIGHT)
        if brick in self.bricks:
            self.bricks.remove(brick)
            self.score += 1
            from_the_side = int(self.ball[0] // BRICK_WIDTH) != brick[0]
            dx, dy = (-dx, dy) if from_the_side else (dx, -dy)
        offset = (x - self.paddle_x) / (PADDLE_WIDTH / 2 + BALL_RADIUS)
        if dy > 0 and 0 <= y + BALL_RADIUS - PADDLE_Y < 2 * BALL_RADIUS and abs(offset) <= 1:
            dx, dy = _heading(offset)
            self._returns += 1
        self.ball, self._velocity = (x, y), (dx, dy)
        if y > HEIGHT or not self.bricks:
            self._serve()


def _heading(offset: float) -> Point:
    angle = offset * STEEPEST_BOUNCE
    return BALL_SPEED * math.sin(angle), -BALL_SPEED * math.cos(angle)
