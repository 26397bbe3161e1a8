"""Escape CSV cells that a spreadsheet would evaluate as formulas, in Python and in SQL."""

import re
from typing import Any

_FORMULA_PREFIX = r"^( *[=+@-])"
_CONTROL_CHARACTER = r"[\x00-\x1f\x7f-\x9f]"


def escape_formula(cell: Any) -> Any:
    """Replace control characters in `cell` by spaces, and prefix a formula with an apostrophe.

    A `cell` that is not a string is returned unchanged.
    """
    if not isinstance(cell, str):
        return cell
    return re.sub(_FORMULA_PREFIX, r"'\1", re.sub(_CONTROL_CHARACTER, " ", cell))


def unescape_formula(cell: str | None) -> str | None:
    """Remove the apostrophe that `escape_formula` added to `cell`, if it added one."""
    return cell[1:] if cell and escape_formula(cell[1:]) == cell else cell


def escape_formula_sql(column: str) -> str:
    """Return an SQL expression that applies `escape_formula` to the VARCHAR expression `column`."""
    text = replace_control_characters_sql(column)
    return rf"regexp_replace({text}, '{_FORMULA_PREFIX}', '''\1')"


def replace_control_characters_sql(column: str) -> str:
    """Return an SQL expression that replaces each control character of `column` by a space."""
    return f"regexp_replace({column}, '{_CONTROL_CHARACTER}', ' ', 'g')"
