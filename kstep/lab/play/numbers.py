"""Reads a number as a person typed it. `_static/kstep/numbers.js` has the same rule."""

import re
import unicodedata
from decimal import Decimal

SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{IDEOGRAPHIC FULL STOP}": ".",
    "\N{FULLWIDTH COMMA}": ",",
}
NUMBER = re.compile(r"[-+]?(?=[.,]?\d)\d{0,15}([.,]\d{0,20})?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def read_number(text: str, decimal_mark: str) -> Decimal | None:
    """The number in `text`, or None. A comma or a point marks decimals.

    Where it could also mark thousands, only `decimal_mark`, that of the study's language, is taken.

    >>> read_number("7,5", "."), read_number("1,000", "."), read_number("1,000", ",")
    (Decimal('7.5'), None, Decimal('1.000'))
    """
    signs = SIGNS | {"\N{ARABIC DECIMAL SEPARATOR}": decimal_mark}
    plain = "".join(str(unicodedata.decimal(sign, signs.get(sign, sign))) for sign in text.strip())
    unclear = THOUSANDS.fullmatch(plain) and decimal_mark not in plain
    return Decimal(plain.replace(",", ".")) if NUMBER.fullmatch(plain) and not unclear else None
