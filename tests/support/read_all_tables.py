"""Print the DuckDB version, and the row count and column types of each relation of each file.

Older DuckDB clients run this script, so it imports nothing from the project.
"""

import json
import sys

import duckdb

RELATIONS_QUERY = """
    SELECT table_schema || '.' || table_name FROM information_schema.tables
    WHERE table_catalog = ? ORDER BY 1"""


def describe_relations(connection, catalog, prefix):
    descriptions = {}
    for (name,) in connection.execute(RELATIONS_QUERY, [catalog]).fetchall():
        types = [row[:2] for row in connection.execute(f"DESCRIBE {prefix}{name}").fetchall()]
        # Hashing every column forces the client to decode it.
        query = f"SELECT count(*), max(hash(COLUMNS(*))) FROM {prefix}{name}"
        descriptions[name] = [connection.execute(query).fetchall()[0][0], types]
    return descriptions


def describe_file(path):
    """Describe the relations of `path` twice: opened directly, and attached under an alias."""
    with duckdb.connect(path, read_only=True) as connection:
        [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
        direct = describe_relations(connection, catalog, "")
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{path}' AS bi (READ_ONLY)")
        return [direct, describe_relations(connection, "bi", "bi.")]


print(json.dumps([duckdb.__version__, [describe_file(path) for path in sys.argv[1:]]]))
