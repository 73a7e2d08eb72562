"""oTree's form fields, made to store what was entered or to refuse it.

Left alone, they read "1,000" as 1, "1_0" as 10 and "maybe" as yes.
"""

from collections.abc import Iterable
from typing import Any

from babel import Locale
from babel.numbers import get_decimal_symbol
from otree.forms import fields
from otree.forms.forms import bool_from_form_value
from starlette.datastructures import FormData
from wtforms import SelectField

from kstep.lab.internals.text import LANGUAGE
from kstep.lab.play.numbers import read_number

DECIMAL_MARK = get_decimal_symbol(Locale.parse(LANGUAGE, sep="-"))
NUMBERS = (fields.IntegerField, fields.FloatField, fields.CurrencyField, fields.DecimalFormField)
LARGEST_INTEGER = 2**31 - 1  # that PostgreSQL stores


def fill(form: Any, posted: FormData, by_bot: bool) -> None:
    """Give each field its posted text, or the error that `form.validate` will report."""
    for field in form:
        text = next(iter(posted.getlist(field.name)), "")
        if not text.strip():
            # oTree would read a yes/no question that was left blank as no.
            unanswered = (
                field.name not in posted or getattr(field, "coerce", 0) is bool_from_form_value
            )
            field.process(FormData({} if unanswered else {field.name: ""}), field.object_data)
        elif isinstance(field, SelectField):
            choice = chosen(text, [value for value, _ in field.choices or ()])
            if choice is None or not take(field, str(choice)):
                refuse(field, text, "Not a valid choice")
        elif isinstance(field, fields.CheckboxField):
            ticked = text in ("y", "on") or chosen(text, (True, False))
            take(field, "y" if ticked else "")
            if ticked is None:
                refuse(field, text, "Not a valid choice")
        elif isinstance(field, NUMBERS) and not by_bot:  # bots write numbers as Python does
            fill_number(field, text)
        else:
            field.process(posted, field.object_data)


def fill_number(field: Any, text: str) -> None:
    number = read_number(text, DECIMAL_MARK)
    whole = isinstance(field, fields.IntegerField)
    if (
        number is None
        or (whole and abs(number) > LARGEST_INTEGER)
        or not take(field, f"{number + 0:f}")  # adding makes -0 into 0
        or float(field.data) != float(number)  # money fields round
    ):
        refuse(field, text, "Not a valid integer value" if whole else "Not a valid decimal value")


def chosen(text: str, values: Iterable[Any]) -> Any:
    """The value that `text` names, if any. Yes is also "true" or "1", and no "false" or "0"."""
    number = read_number(text, ".")
    for value in values:
        if text == str(value) or (isinstance(value, bool) and text == str(value).lower()):
            return value
        if number is not None and not isinstance(value, str | None) and float(number) == value:
            return value
    return None


def take(field: Any, text: str) -> bool:
    field.process(FormData({field.name: text}), field.object_data)
    return not field.process_errors


def refuse(field: Any, text: str, message: str) -> None:
    """`message` is one of WTForms' own, which it has in the study's language."""
    field.raw_data, field.data, field.process_errors = [text], None, [field.gettext(message)]
