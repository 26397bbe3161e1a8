"""The survey's cycles and CDC's names for their files, from `data/nhanes/cycles.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache

from pyrepurpose.core.resources import DATA_DIRECTORY


@dataclass(frozen=True)
class Cycle:
    """One data release, with a `name` such as "2015-2016". `cycles.toml` documents the fields."""

    name: str
    pattern: str
    release: int
    tables: list[str]
    years: float = 2
    pooled_with: str | None = None
    part_of: str | None = None

    @property
    def first_year(self) -> int:
        """The year in which the cycle starts."""
        return int(self.name[:4])

    @property
    def last_year(self) -> int:
        """The year in which the cycle ends."""
        return int(self.name[5:])

    @property
    def file_names(self) -> list[str]:
        """CDC's file name for each of `tables`, without an extension."""
        return [self.pattern.format(table) for table in self.tables]


@cache
def read_cycles() -> dict[str, Cycle]:
    """Return every known cycle by name, in chronological order."""
    text = (DATA_DIRECTORY / "nhanes" / "cycles.toml").read_text(encoding="utf-8")
    return {name: Cycle(name, **fields) for name, fields in tomllib.loads(text).items()}


@cache
def get_standard_tables() -> dict[str, str]:
    """Map each file name in `cycles.toml`, with or without its cycle affix, to its table name."""
    return {
        file_name: table
        for cycle in read_cycles().values()
        for table in cycle.tables
        for file_name in (table, cycle.pattern.format(table))
    }
