import json
import os
import re
import subprocess
import sys

import duckdb
import pytest
import sqlalchemy

from pyrepurpose.outputs.publish.dictionary import describe_columns
from pyrepurpose.warehouse.sql import execute, fetch_rows
from tests.support.paths import ROOT_DIRECTORY

PORTABLE_TYPES = {
    "BIGINT",
    "BOOLEAN",
    "DATE",
    "DOUBLE",
    "INTEGER",
    "SMALLINT",
    "TIMESTAMP",
    "VARCHAR",
}
OLD_CLIENTS = list(filter(None, os.environ.get("PYREPURPOSE_OLD_CLIENTS", "").split(os.pathsep)))
# Pauses after the results are written to the private copy, before the copy replaces the database.
PAUSED_REFRESH = """
from pyrepurpose.cli.main import main
from pyrepurpose.warehouse import connection
copy_permissions = connection.copy_permissions
connection.copy_permissions = lambda *paths: (print(flush=True), input(), copy_permissions(*paths))
main()
"""


@pytest.fixture(scope="module")
def database_paths(sensitive_database, tmp_path_factory):
    published = tmp_path_factory.mktemp("bi") / "published.duckdb"
    sensitive_database.cli("publish", published)
    return [sensitive_database.cli.path, published]


def read_all_tables(python, database_paths):
    command = [python, ROOT_DIRECTORY / "tests/support/read_all_tables.py", *database_paths]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@pytest.fixture(scope="module")
def expected_descriptions(database_paths):
    return read_all_tables(sys.executable, database_paths)[1]


def test_every_column_has_comments_and_portable_type(database_paths):
    for path in database_paths:
        with duckdb.connect() as connection:
            execute(connection, "ATTACH $path AS file (READ_ONLY); USE file", path=path)
            columns = describe_columns(connection)
        assert {column.relation_type for column in columns} == {"Table", "View"}
        invalid_columns = [
            column
            for column in columns
            if not (
                column.relation_comment and column.comment and column.data_type in PORTABLE_TYPES
            )
        ]
        assert not invalid_columns


@pytest.mark.skipif(not OLD_CLIENTS, reason="PYREPURPOSE_OLD_CLIENTS names no Python with DuckDB 1")
@pytest.mark.parametrize("python", OLD_CLIENTS)
def test_old_clients_read_all_relations_directly_and_attached(
    python, database_paths, expected_descriptions
):
    version, descriptions = read_all_tables(python, database_paths)
    assert version.startswith("1.")
    assert descriptions == expected_descriptions
    for direct, attached in descriptions:
        assert direct == attached
        assert direct["results.candidate"][0] > 0


def test_sqlalchemy_reader_keeps_its_run_until_reconnect(sensitive_database, copy_database):
    path = copy_database(sensitive_database.cli).path
    engine = sqlalchemy.create_engine(
        f"duckdb:///{path}", connect_args={"read_only": True}, poolclass=sqlalchemy.NullPool
    )
    state_query = "SELECT run_id, (SELECT count(*) FROM paper.score) > 0 FROM meta.current_run"
    command = ["--db", path, "refresh", "--set", "paper_min_cases=100000"]
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "cwd": ROOT_DIRECTORY,
    }
    with engine.connect() as reader:
        [(run_id, has_scores)] = reader.exec_driver_sql(state_query)
        with subprocess.Popen([sys.executable, "-c", PAUSED_REFRESH, *command], **pipes) as refresh:
            assert refresh.stdout.readline()
            names_query = "SELECT table_schema || '.' || table_name FROM information_schema.tables"
            rows_by_relation = {
                name: reader.exec_driver_sql(f"SELECT * FROM {name} LIMIT 50").all()
                for name in reader.exec_driver_sql(names_query).scalars().all()
            }
            refresh.communicate("\n")
        assert refresh.returncode == 0
        assert rows_by_relation["results.candidate"] and rows_by_relation["ehr.drug_era"]
        assert (
            reader.exec_driver_sql(state_query).all() == [(run_id, has_scores)] == [(run_id, True)]
        )
    with engine.connect() as reader:
        assert reader.exec_driver_sql(state_query).all() == [(run_id + 1, False)]


def test_documented_queries_return_rows(demo, tmp_path):
    page = (ROOT_DIRECTORY / "docs" / "sql.md").read_text(encoding="utf-8")
    portable_queries, working_file_queries = (
        re.findall(r"```sql\n(.*?)```", text, re.S) for text in page.split("## In the working file")
    )
    assert portable_queries and working_file_queries
    for query in portable_queries + working_file_queries:
        assert demo("sql", query, "--format", "json").json, query
    demo("publish", tmp_path / "published.duckdb")
    with duckdb.connect(tmp_path / "published.duckdb", read_only=True) as connection:
        for query in portable_queries:
            assert fetch_rows(connection, query), query
