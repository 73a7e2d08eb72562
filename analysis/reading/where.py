"""Row filters such as `round == 1 and treatment in ("a", "b")`. Parsed, never evaluated as code."""

import ast
import functools
import operator
import re
from typing import Any

import pandas as pd

from kstep import Refusal
from kstep.games.sheets import column_name

MAX_LENGTH = 2000
OPERATORS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# Quoted text is matched first, so that it is left alone.
SPELLINGS = re.compile(r"""("[^"]*"|'[^']*')|(?<![=!<>])=(?!=)|&&?|\|\|?|~""")
MEANINGS = {"=": "==", "&": " and ", "|": " or ", "~": " not "}


def where(data: pd.DataFrame, expression: str) -> pd.DataFrame:
    if len(expression) > MAX_LENGTH:
        raise Refusal(f"the filter is longer than {MAX_LENGTH} characters")
    source = SPELLINGS.sub(lambda match: match[1] or MEANINGS[match[0][0]], expression)
    try:
        rows = data[truth(ast.parse(source.strip(), mode="eval").body, data).to_numpy()]
    except Refusal:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise Refusal(
            f"cannot filter by {expression!r}: compare columns with values of their own type, "
            "as in \"round == 1 and treatment != 'pilot'\""
        ) from None
    if rows.empty:
        raise Refusal(f"no row meets {expression!r}")
    return rows


def truth(node: ast.expr, data: pd.DataFrame) -> pd.Series:
    match node:
        case ast.BoolOp(op, values):
            join = operator.and_ if isinstance(op, ast.And) else operator.or_
            return functools.reduce(join, (truth(item, data) for item in values))
        case ast.UnaryOp(ast.Not(), operand):
            return ~truth(operand, data)
        case ast.Compare(left, ops, comparators):
            sides = [value(side, data) for side in (left, *comparators)]
            if not any(isinstance(side, pd.Series) for side in sides):
                raise Refusal(f"there is no column {ast.unparse(left)!r} to filter by")
            return functools.reduce(operator.and_, map(compared, sides, ops, sides[1:]))
        case ast.Name(name):
            return truth(ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(1)]), data)
    raise SyntaxError


def value(node: ast.expr, data: pd.DataFrame) -> Any:
    """A column if there is one of that name; any other bare word is text."""
    match node:
        case ast.Name() | ast.Attribute(ast.Name()):
            name = ast.unparse(node)
            return data.get(column_name(name), name)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [value(item, data) for item in items]
        case ast.BinOp(ast.Constant(int(top)), ast.Div(), ast.Constant(int(bottom))) if bottom:
            return top / bottom
    return ast.literal_eval(node)


def compared(left: Any, op: ast.cmpop, right: Any) -> pd.Series:
    if isinstance(op, ast.In | ast.NotIn):
        items = right if isinstance(right, list) else [right]
        found = functools.reduce(operator.or_, (compared(left, ast.Eq(), item) for item in items))
        return found if isinstance(op, ast.In) else ~found
    if type(op) not in OPERATORS:
        raise SyntaxError
    if any(isinstance(side, int | float) for side in (left, right)):
        # Labels such as participant 12 are kept as text, and 2/3 is exported to 12 digits.
        left, right = (round(pd.to_numeric(side, errors="coerce"), 9) for side in (left, right))
    result = OPERATORS[type(op)](left, right)
    if not isinstance(result, pd.Series):
        raise TypeError
    return result.fillna(isinstance(op, ast.NotEq)).astype(bool)
