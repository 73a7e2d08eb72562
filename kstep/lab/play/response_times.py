"""The browser's response time, checked against the server's."""

import math

TOLERANCE = 0.25  # s by which the browser may exceed the server: a reload's loading time varies
LAG = 5  # s
COARSE = 20  # ms


def read(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def check(
    browser: float | None, server: float, tick_ms: float | None, loads: int
) -> tuple[float | None, str]:
    """The time to record, and the verdict that is exported as `rt_check`."""
    if browser is None:
        return None, "missing"
    if not 0 <= browser <= server + TOLERANCE:
        return None, "impossible"
    verdicts = {
        "lagged": server - browser > LAG,
        "coarse": (tick_ms or 0) > COARSE,
        "reloaded": loads > 1,
        "ok": True,
    }
    return round(browser, 4), next(verdict for verdict, holds in verdicts.items() if holds)
