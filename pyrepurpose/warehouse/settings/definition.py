"""The description and valid values of one setting."""

import math
from dataclasses import dataclass, field
from typing import Any

from pyrepurpose.core.errors import UserError

type SettingValue = int | float | str


@dataclass(frozen=True)
class SettingDefinition:
    """A setting has the type of its `default`. A text setting with a range also takes a number."""

    default: SettingValue
    description: str
    range: tuple[float, float] | None
    choices: tuple[str, ...]

    def parse_value(self, key: str, text: str) -> SettingValue:
        """Convert `text` to a value of the setting `key`, or raise `UserError`."""
        if self.range is None or text == self.default:
            if self.choices and text not in self.choices:
                raise UserError(f"{key} is one of {', '.join(self.choices)}, not '{text}'.")
            return text
        try:
            number = int(text) if isinstance(self.default, int) else float(text)
        except ValueError:
            number = math.nan
        minimum, maximum = self.range
        if not minimum <= number <= maximum:
            expected = "an integer" if isinstance(self.default, int) else "a number"
            if isinstance(self.default, str):
                expected = f"{self.default} or {expected}"
            raise UserError(
                f"{key} takes {expected} from {minimum:g} to {maximum:g}, not '{text}'."
            )
        return number


def define_setting(
    default: SettingValue,
    description: str,
    *,
    value_range: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Return the dataclass field of a setting. A numeric one needs an inclusive `value_range`."""
    definition = SettingDefinition(default, description, value_range, choices)
    return field(default=default, metadata={"definition": definition})
