"""Generate the data dictionary from the comments of a newly migrated database.

python -m pyrepurpose.outputs.publish.dictionary > docs/data-dictionary.md
"""

import re
from itertools import groupby
from typing import NamedTuple

import duckdb

from pyrepurpose.outputs.publish.extract import create_metadata_tables
from pyrepurpose.warehouse.migrations import upgrade_database
from pyrepurpose.warehouse.sql import Connection, run_script

GENERATE_COMMAND = "python -m pyrepurpose.outputs.publish.dictionary > docs/data-dictionary.md"
_SCHEMA_DESCRIPTIONS = {
    "results": "The recommended method's results",
    "paper": "The published connectivity map, for comparison",
    "meta": "Runs, settings, freshness and attrition",
    "vocab": "Tests, drugs, diseases and their names",
    "ehr": "Patients' records",
    "nhanes": "The survey",
    "knowledge": "Public sources, indications, similarities and loaded effects",
    "model": "The statistics and designs that the fits read",
}
_HEADER = f"""# Data dictionary

Generated from the comments in the database, which BI tools show too. Regenerate it with
`{GENERATE_COMMAND}`.
`meta.publication` and `meta.published_table` exist only in [published files](publishing.md).

| Schema | Contents |
|---|---|"""


class ColumnDescription(NamedTuple):
    """A column of a table or view. `relation_type` is "Table" or "View"."""

    schema: str
    relation: str
    relation_type: str
    relation_comment: str | None
    name: str
    data_type: str
    comment: str | None


def describe_columns(connection: Connection) -> list[ColumnDescription]:
    """Return every column of the current database, ordered by schema, relation and position."""
    rows = run_script(connection, "publish/describe_columns").fetchall()
    return [ColumnDescription(*row) for row in rows]


def render_data_dictionary() -> str:
    """Return the data dictionary as Markdown, without a final newline."""
    with duckdb.connect() as connection:
        upgrade_database(connection, set())
        create_metadata_tables(connection)
        columns = describe_columns(connection)
    lines = [_HEADER]
    lines += [f"| [`{name}`](#{name}) | {text} |" for name, text in _SCHEMA_DESCRIPTIONS.items()]
    for schema in _SCHEMA_DESCRIPTIONS:
        lines += ["", f"## {schema}"]
        schema_columns = (column for column in columns if column.schema == schema)
        for _, relation_columns in groupby(schema_columns, lambda column: column.relation):
            lines += _render_relation(list(relation_columns))
    return "\n".join(lines)


def _render_relation(columns: list[ColumnDescription]) -> list[str]:
    first = columns[0]
    return [
        "",
        f"### {first.schema}.{first.relation}",
        "",
        f"{first.relation_type}. {_escape_markdown(first.relation_comment)}",
        "",
        "| Column | Type | Meaning |",
        "|---|---|---|",
        *(
            f"| `{column.name}` | {column.data_type} | {_escape_markdown(column.comment)} |"
            for column in columns
        ),
    ]


def _escape_markdown(comment: str | None) -> str:
    return re.sub(r"([|*]|<(?=\w))", r"\\\1", comment or "")


if __name__ == "__main__":
    print(render_data_dictionary())
