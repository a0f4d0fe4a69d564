"""Argument checks that name the argument and what it accepts."""

SMALLEST, LARGEST = 1e-9, 1e9


def positive(name: str, value: float) -> float:
    return _number(name, value, "a finite number above 0", allow_zero=False)


def positive_or_none(name: str, value: float | None) -> float | None:
    if value is None:
        return None
    return _number(name, value, "a finite number above 0, or None", allow_zero=False)


def non_negative(name: str, value: float) -> float:
    return _number(name, value, "a finite number, 0 or more", allow_zero=True)


def _number(name: str, value: float, accepted: str, *, allow_zero: bool) -> float:
    # `__float__` admits Fraction, Decimal and NumPy scalars, but not text.
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be {accepted}, not {value!r}")
    # The bounds keep a period, in nanoseconds, from overflowing or rounding to nothing.
    if not ((0 if allow_zero else SMALLEST) <= value <= LARGEST):
        raise ValueError(f"{name} must be {accepted}, not {value!r}")
    return float(value)
