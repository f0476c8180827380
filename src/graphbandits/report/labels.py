"""Users' labels, and numbers, as they are shown."""

import math

from graphbandits.core.text import printable


def shortened(text: str, most: int) -> str:
    """On one line. The end is kept too, since that is where similar names tend to differ."""
    text = " ".join(printable(text).split())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def number_format(size: float) -> str:
    """For numbers to be compared with one of this size, which gets three digits or more."""
    if not size or not math.isfinite(size):
        return ",.2f"
    digits = math.floor(math.log10(abs(size)))
    return f",.{max(2 - digits, 0)}f" if -5 < digits < 12 else ".3g"


def compact(value: float, largest: float) -> str:
    """Short enough for an axis on a phone, and in the manner of that axis's largest number."""
    for size, unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12 and largest >= 1e4:
            return f"{value / size:.6g}{unit}".replace("-", "−")
    return f"{value:z,.6g}".replace("-", "−")


def action_text(action: object) -> str:
    if isinstance(action, bool):
        return "yes" if action else "no"
    return f"{action:,.10g}" if isinstance(action, float) else str(action)


def interval_text(low: float | None, high: float | None, form: str) -> str:
    """Nothing if it is unknown, and one number if its ends print alike."""
    if low is None or high is None:
        return ""
    return " to ".join(dict.fromkeys(f"{float(f'{end:.12g}'):z{form}}" for end in (low, high)))
