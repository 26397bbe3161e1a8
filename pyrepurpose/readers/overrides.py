"""The user's `--column` and `--ignore-column` options."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from pyrepurpose.core.errors import UserError, format_nearest_names
from pyrepurpose.readers.columns import ColumnSpec, normalize_column_name

_ABSENT = "none"


@dataclass(frozen=True)
class ColumnOverrides:
    """A source name is the name of a column in the header of a file."""

    source_names: dict[str, str] = field(default_factory=dict)  # by `[table.]column`
    ignored_names: tuple[str, ...] = ()  # source names

    @classmethod
    def from_options(
        cls, assignments: Iterable[str] | None, ignored_names: Iterable[str] | None
    ) -> ColumnOverrides:
        """Parse the values of `--column`, each `COLUMN=HEADING`, and of `--ignore-column`."""
        return cls(dict(map(_parse_assignment, assignments or ())), tuple(ignored_names or ()))

    def get_source_name(self, table: str, column: str) -> str:
        """Return the source name given for `column` of `table`, or an empty string."""
        return self.source_names.get(f"{table}.{column}") or self.source_names.get(column, "")

    def is_absent(self, table: str, column: str) -> bool:
        """Return whether the user declared that `table` has no such column."""
        return self.get_source_name(table, column).lower() == _ABSENT

    def apply(self, table: str, columns: Sequence[ColumnSpec]) -> list[ColumnSpec]:
        """Return the columns to search for in the header of `table`."""
        excluded_keys = frozenset(map(normalize_column_name, self.ignored_names))
        selected_columns = []
        for column in columns:
            if self.is_absent(table, column.name) and not column.required:
                continue
            name = self.get_source_name(table, column.name)
            if f"{table}.{column.name}" in self.source_names:
                column = replace(column, synonyms=(), prefixes=None, required=True)
            elif name:  # applies only to the tables that have this source name
                column = replace(column, synonyms=(column.name, *column.synonyms))
            selected_columns.append(
                replace(column, override_name=name, excluded_keys=excluded_keys)
            )
        return selected_columns

    def validate_names(self, known_names: Collection[str]) -> None:
        """Raise if `--column` names a column that is not in `known_names`."""
        if unknown_names := self.source_names.keys() - known_names:
            name = min(unknown_names)
            raise UserError(
                f"--column names '{name}', which this format does not have. "
                f"{format_nearest_names(name, known_names)}"
            )

    def validate_source_names(self, header_names: Iterable[str]) -> None:
        """Raise if `--column` gives a source name outside `header_names`, those of all tables."""
        keys = {_ABSENT, *map(normalize_column_name, header_names)}
        for column, name in self.source_names.items():
            if normalize_column_name(name) not in keys:
                raise UserError(f"--column {column}={name}: no table has the column '{name}'.")


def _parse_assignment(assignment: str) -> tuple[str, str]:
    column, _, source_name = (part.strip() for part in assignment.partition("="))
    if not column or not source_name:
        raise UserError(f"--column takes COLUMN=HEADING, as in value=RES_NUM, not '{assignment}'.")
    return column.lower(), source_name
