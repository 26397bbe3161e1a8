"""The tables that a user's terms extend, and the stored form of a term."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Connection, Sql, execute, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

# The values of `--table`, in the order in which they are overlaid.
VOCABULARY_TABLES = (
    "vocab.lab",
    "vocab.lab_code",
    "vocab.lab_unit",
    "vocab.lab_unit_name",
    "vocab.drug",
    "vocab.drug_word",
    "vocab.drug_synonym",
    "nhanes.question",
    "nhanes.lab_variable",
    "nhanes.calibration",
    "nhanes.drug_class",
    "nhanes.treatment_effect",
)
DISEASE_KEY_TABLE = "vocab.disease"
DISEASE_NAME_TABLE = "vocab.disease_name"
DISEASE_TABLES = (DISEASE_KEY_TABLE, DISEASE_NAME_TABLE)

# Load kinds. Each table is its own kind, so that a file of units does not replace one of tests.
ANSWERS_KIND = "terms"
DISEASES_KIND = "diseases"
TABLES_BY_KIND = {f"{table} terms": table for table in VOCABULARY_TABLES}


class UserTerm(NamedTuple):
    """One row that a user adds to a vocabulary table.

    Attributes:
        table: The qualified table name.
        cells: The nonempty cells, as text by column name.
        location: The file and line, for error messages.
        answer: If it came from the file of `status --export`: type, term, detail and maps_to.
    """

    table: str
    cells: dict[str, str]
    location: str
    answer: list[str | None] | None = None


@dataclass(frozen=True)
class VocabularySchema:
    """The columns of a vocabulary table, except `origin`."""

    column_types: dict[str, str]
    required_columns: list[str]
    key_columns: list[str]

    @classmethod
    def from_table(cls, connection: Connection, table: str) -> VocabularySchema:
        """Read the schema of `table` from the catalog."""
        description = fetch_rows(connection, "DESCRIBE $table", table=Sql(table))
        columns = [row for row in description if row[0] != "origin"]
        return cls(
            {name: column_type for name, column_type, *_ in columns},
            [name for name, _, null, _, default, _ in columns if null == "NO" and not default],
            [name for name, _, _, key, *_ in columns if key == "PRI"],
        )


def fetch_terms(connection: Connection, table: str) -> list[UserTerm]:
    """Return the stored terms of every load that extend `table`, without their answers."""
    query = "SELECT cells, place FROM vocab.user_term WHERE table_name = $table"
    rows = fetch_rows(connection, query, table=table)
    return [UserTerm(table, json.loads(cells), location) for cells, location in rows]


def store_terms(load: Load, terms: Iterable[UserTerm]) -> None:
    """Replace the rows of `load` in `vocab.user_term` by `terms`."""
    statement = "DELETE FROM vocab.user_term WHERE kind = $kind AND name = $name"
    execute(load.connection, statement, kind=load.kind, name=load.name)
    rows = (
        (load.kind, load.name, table, json.dumps(cells), answer and json.dumps(answer), location)
        for table, cells, location, answer in terms
    )
    insert_rows(load.connection, "vocab.user_term", rows)
