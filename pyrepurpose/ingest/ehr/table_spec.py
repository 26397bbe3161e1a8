"""Declare the tables and columns of a format. Lists of names are separated by spaces."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyrepurpose.readers.columns import ColumnSpec


@dataclass(frozen=True)
class TableSpec:
    """A table of a format, which is read into the temporary view `raw_<name>`.

    Attributes:
        names: The table's name, then its synonyms.
        columns: The columns to read.
        step: The attrition step that counts its rows: labs, prescriptions or patients.
        unquoted_tabs: If the file is tab-separated, its cells are not quoted.
    """

    names: str
    columns: Sequence[ColumnSpec]
    step: str | None = None
    unquoted_tabs: bool = False

    @property
    def source_names(self) -> list[str]:
        """The names that the table may have in an export, in order of precedence."""
        return self.names.split()

    @property
    def name(self) -> str:
        return self.source_names[0]


def define_text(name: str, synonyms: str = "", *, required: bool = False) -> ColumnSpec:
    """Return a text column."""
    return ColumnSpec(name, tuple(synonyms.split()), required)


def define_texts(names: str, *, required: bool = False) -> list[ColumnSpec]:
    """Return a text column without synonyms for each of `names`."""
    return [define_text(name, required=required) for name in names.split()]


def define_lab_name(name: str, synonyms: str = "", *, required: bool = False) -> ColumnSpec:
    """Return a text column in which `NA` is sodium, not a missing value."""
    return ColumnSpec(name, tuple(synonyms.split()), required, na_is_text=True)


def define_number(name: str, synonyms: str = "", *, required: bool = False) -> ColumnSpec:
    """Return a numeric column."""
    return ColumnSpec(name, tuple(synonyms.split()), required, "number")


def define_time(name: str, synonyms: str = "", *, required: bool = False) -> ColumnSpec:
    """Return a column of dates or timestamps."""
    return ColumnSpec(name, tuple(synonyms.split()), required, "time")
