"""Numbers and money as participants read them, in the study's language."""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from babel import Locale
from babel.numbers import format_currency, format_decimal

from kstep.games.settings import flat
from kstep.lab.internals import templates, text

LOCALE = Locale.parse(text.LANGUAGE, sep="-")


@lru_cache(maxsize=4096)
def number(value: float | Fraction) -> str:
    """With at most four decimals. In a template it is a filter: `{{ points|number }}`."""
    return format_decimal(float(value), "0.####", LOCALE).replace("-", "\N{MINUS SIGN}")


def ratio(value: Fraction) -> str:
    """2/3 stays 2/3, because no decimal is equal to it."""
    return flat(value) if "/" in flat(value) else number(value)


@lru_cache(maxsize=1024)
def money(amount: Fraction | Decimal, currency: str) -> str:
    """With further decimals only where there are any, as in the value of one point."""
    decimal = Decimal(f"{float(amount):.8f}").normalize()
    return format_currency(decimal, currency, locale=LOCALE, decimal_quantization=False)


def exchange(point_value: Fraction, currency: str) -> dict[str, Any]:
    """For `kstep/exchange.html`. A seventh of a dollar is stated as 7 points to the dollar."""
    points = point_value.denominator if "/" in flat(point_value) else 1
    return {"points": points, "money": money(point_value * points, currency)}


templates.add_filter(number)
templates.add_filter(ratio)
