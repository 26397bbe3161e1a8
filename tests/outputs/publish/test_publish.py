import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import pytest

from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.outputs.publish.catalog import list_tables
from pyrepurpose.outputs.publish.publish import publish_results
from pyrepurpose.outputs.report.page import write_report
from pyrepurpose.warehouse.sql import execute, fetch_rows
from tests.support.publish import CANARY, read_report_payload

IS_SMALL = "BETWEEN 1 AND 10"


class PublishedOutputs(NamedTuple):
    directory: Path
    log: str


@pytest.fixture(scope="module")
def outputs(sensitive_database, tmp_path_factory):
    directory = tmp_path_factory.mktemp("published")
    names = ("out.duckdb", "out.parquet", "out.csv")
    log = "".join(sensitive_database.cli("publish", directory / name).stderr for name in names)
    log += sensitive_database.cli("report", directory / "out.html").stderr
    return PublishedOutputs(directory, log)


@pytest.fixture(scope="module")
def output_connection(sensitive_database, outputs, tmp_path_factory):
    """A connection to the published file, with the working file attached as `working`."""
    with duckdb.connect() as connection:
        execute(
            connection,
            "ATTACH $published_path AS published (READ_ONLY); "
            "ATTACH $working_path AS working (READ_ONLY); USE published",
            published_path=outputs.directory / "out.duckdb",
            working_path=shutil.copy(
                sensitive_database.cli.path, tmp_path_factory.mktemp("working")
            ),
        )
        yield connection


@pytest.fixture
def run_query(output_connection):
    return partial(fetch_rows, output_connection)


def test_publish_includes_all_result_tables_and_no_input_table(output_connection):
    published = set(list_tables(output_connection))
    results = {
        name
        for name in list_tables(output_connection, "working")
        if name.startswith(("results.", "paper."))
    }
    assert results - published == set(), "add it to sql/scripts/publish/stage_tables.sql"
    assert published - results == {
        *("meta.attrition", "meta.publication", "meta.published_table", "meta.run", "meta.setting"),
        *("knowledge.source", "vocab.disease_name", "vocab.lab"),
    }


def test_publish_suppresses_small_counts(run_query):
    columns = run_query(
        "SELECT schema_name || '.' || table_name, column_name FROM duckdb_columns() WHERE "
        "database_name = 'published' AND column_name ~ 'n_(patients|cases|prescriptions)'"
    )
    tables_with_small_counts = {
        database: {
            table
            for table, column in columns
            if run_query(f"FROM {database}.{table} WHERE {column} {IS_SMALL}")
        }
        for database in ("working", "published")
    }
    assert len(tables_with_small_counts["working"]) >= 5
    assert not tables_with_small_counts["published"]


def test_publish_rounds_record_counts(run_query):
    for table, column in [
        ("drug_effect", "n_patients"),
        ("drug_effect_course", "n_patients"),
        ("lab_fit", "n_results"),
    ]:
        query = f"FROM {{}}.results.{table} WHERE {column} > 10 AND {column} % 5 <> 0"
        assert run_query(query.format("working")), table
        assert not run_query(query.format("published")), table
    query = "SELECT n_patients FROM {}.results.drug_effect WHERE drug = 'metformin' AND sign = -1"
    assert (run_query(query.format("working")), run_query(query.format("published"))) == (
        [(96,)],
        [(95,)],
    )


def test_publish_replaces_control_characters(run_query):
    query = r"FROM {}.results.known_indication WHERE regexp_matches(disease, '\p{{Cc}}')"
    assert run_query(query.format("working"))
    assert not run_query(query.format("published"))
    assert run_query("FROM results.known_indication WHERE disease LIKE 'red%rash'")


def test_suppression_threshold_is_eleven_patients(run_query):
    query = "SELECT drug, n_prescriptions FROM {}.results.drug_use "
    query += "WHERE drug IN ('warfarin', 'lisinopril') ORDER BY 2"
    assert run_query(query.format("working")) == [("warfarin", 10), ("lisinopril", 11)]
    assert run_query(query.format("published")) == [("lisinopril", 15)]
    assert run_query(
        "SELECT DISTINCT lab_score FROM results.candidate WHERE drug = 'warfarin'"
    ) == [(None,)]


def test_suppression_cascades_to_dependent_rows(run_query):
    cell = "drug = 'atorvastatin' AND lab = 'ldl'"
    pair = "drug = 'atorvastatin' AND disease = 'heart attack'"
    assert run_query(f"SELECT sign, n_patients FROM working.results.drug_effect WHERE {cell}") == [
        (-1, 6)
    ]
    assert run_query(
        f"SELECT * EXCLUDE (drug, lab, unit) FROM results.drug_effect WHERE {cell}"
    ) == [(0, *[None] * 7, "suppressed", None)]
    for condition, relations in {
        cell: "paper.drug_effect paper.score_term results.lab_score_term "
        "results.drug_effect_course results.drug_effect_diagnostic results.drug_effect_sensitivity",
        pair: "paper.score results.lab_score results.candidate",
        "name = 'warfarin' AND source = 'laboratory profile'": "results.neighbour",
    }.items():
        for relation in relations.split():
            assert run_query(f"FROM working.{relation} WHERE {condition}"), relation
            assert not run_query(f"FROM {relation} WHERE {condition}"), relation


def test_publish_preserves_unsuppressed_rows(run_query):
    for relation in ("results.drug_effect", "results.candidate", "paper.score"):
        query = f"SELECT COLUMNS(lambda name: name <> 'n_patients') FROM {{}}.{relation} "
        query += "WHERE drug IN ('metformin', 'lisinopril') "
        query += "AND lab <> 'tsh'" if "effect" in relation else "AND disease NOT LIKE 'red%'"
        query += " ORDER BY ALL"
        assert run_query(query.format("published")) == run_query(query.format("working")) != []


def test_subtraction_recovers_no_small_count(run_query):
    differences = [
        "SELECT u.n_patients - e.n_patients FROM {0}.results.drug_use u "
        "JOIN {0}.results.drug_effect e USING (drug)",
        "SELECT u.n_patients - e.n_patients FROM {0}.results.drug_use u "
        "JOIN {0}.results.drug_effect_course e USING (drug)",
        "SELECT sum(if(outcome = 'read', n_rows, -n_rows)) FILTER (outcome <> 'dropped') "
        "FROM {0}.meta.attrition WHERE kind = 'ehr' GROUP BY step",
        "SELECT n_rows FROM {0}.meta.attrition WHERE kind = 'ehr'",
    ]
    for difference in differences:
        query = f"FROM ({difference}) AS d (n) WHERE n {IS_SMALL}"
        assert run_query(query.format("working")), difference
        assert not run_query(query.format("published")), difference


def test_small_disease_sign_is_suppressed_with_its_scores(
    sensitive_database, copy_database, tmp_path
):
    cli = copy_database(sensitive_database.cli)
    cell = "disease = 'type 2 diabetes' AND lab = 'glucose'"
    with cli.open_for_write() as connection:
        for schema in ("results", "paper"):
            execute(connection, f"UPDATE {schema}.disease_sign SET n_cases = 7 WHERE {cell}")
    cli("publish", tmp_path / "out.duckdb", "--allow-stale")
    with duckdb.connect(tmp_path / "out.duckdb", read_only=True) as connection:
        for schema, score in (("results", "lab_score"), ("paper", "score")):
            query = f"FROM {schema}.disease_sign SELECT sign, p_value, n_cases, n_controls, status"
            assert fetch_rows(connection, f"{query} WHERE {cell}") == [
                (0, None, None, None, "suppressed")
            ]
            query = f"FROM {schema}.{score} WHERE opposes = 'glucose' AND disease LIKE 'type 2%'"
            assert cli.fetch_rows(query)
            assert not fetch_rows(connection, query)


def test_outputs_contain_no_id_note_or_path(outputs, output_connection, run_query):
    directory, log = outputs
    assert run_query(f"FROM working.results.candidate WHERE contains(drug, '{CANARY}')")
    assert run_query(
        f"FROM working.results.drug_effect_diagnostic WHERE contains(detail, '{CANARY}')"
    )
    texts = [str(run_query(f"FROM {table}")) for table in list_tables(output_connection)]
    texts += [str(run_query(f"FROM '{file}'")) for file in (directory / "out.parquet").iterdir()]
    texts += [
        file.read_bytes().decode("latin-1") for file in directory.rglob("*") if file.is_file()
    ]
    texts.append(json.dumps(read_report_payload(directory / "out.html")))
    output_text = "".join(texts)
    assert "lisinopril" in output_text
    assert CANARY not in output_text + log
    assert CANARY[::-1] not in output_text  # part of the input directory's name


def test_report_suppresses_same_cells(outputs):
    partitions = read_report_payload(outputs.directory / "out.html")["parts"]
    assert "atorvastatin" in partitions["lab/glucose"]["effects"]["drug"]
    assert "atorvastatin" not in partitions["lab/ldl"]["effects"]["drug"]
    assert "atorvastatin" not in partitions["disease/heart attack"]["candidates"]["drug"]
    assert "lab/tsh" not in partitions
    assert min(n for table in partitions["lab/glucose"].values() for n in table["n_patients"]) == 15


def test_directory_formats_match_database_and_escape_formulas(
    outputs, output_connection, run_query
):
    directory = outputs.directory
    formula_count = 0
    for table in list_tables(output_connection):
        expected = run_query(f"FROM {table}")
        assert run_query(f"FROM '{directory}/out.parquet/{table}.parquet'") == expected
        with (directory / "out.csv" / f"{table}.csv").open(newline="", encoding="utf-8") as file:
            _, *lines = csv.reader(file)
        for line, row in zip(lines, expected, strict=True):
            for cell, value in zip(line, row, strict=True):
                if isinstance(value, str):
                    formula_count += value.startswith("=")
                    assert cell == "'" * value.startswith(tuple("=+-@")) + value
                elif isinstance(value, float):
                    assert float(cell) == value
    assert formula_count


@pytest.mark.parametrize("name", ["out.duckdb", "out.csv"])
def test_publish_replaces_only_unmodified_output(sensitive_database, outputs, tmp_path, name):
    earlier_path, output_path = outputs.directory / name, tmp_path / name
    (shutil.copytree if earlier_path.is_dir() else shutil.copy)(earlier_path, output_path)
    original_inode = output_path.stat().st_ino
    sensitive_database.cli("publish", output_path)
    assert output_path.stat().st_ino != original_inode
    assert list(tmp_path.iterdir()) == [output_path]
    protected_path = output_path / "results.drug_use.csv" if output_path.is_dir() else output_path
    protected_path.chmod(0o444)
    assert "write-protected" in sensitive_database.cli.assert_fails("publish", output_path)
    protected_path.chmod(0o644)
    if output_path.is_dir():
        (output_path / "notes.csv").write_text("user content")
    else:
        with duckdb.connect(output_path) as connection:
            execute(connection, "CREATE TABLE results.shortlist AS SELECT 1")
    assert "earlier output" in sensitive_database.cli.assert_fails("publish", output_path)


def test_open_reader_does_not_block_publish(sensitive_database, outputs, copy_database, tmp_path):
    cli = copy_database(sensitive_database.cli)
    output_path = shutil.copy(outputs.directory / "out.duckdb", tmp_path)
    code = "import duckdb, sys; published = duckdb.connect(sys.argv[1], read_only=True); "
    code += "working = duckdb.connect(sys.argv[2], read_only=True); "
    code += "print(flush=True); input(); print(published.sql('FROM results.drug_use'))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", code, output_path, cli.path], **pipes) as reader:
        reader.stdout.readline()
        cli("publish", output_path, "--reset-history")  # always writes to the working file
        assert "metformin" in reader.communicate("\n")[0]


@pytest.mark.parametrize("command", ["publish", "report"])
def test_commands_do_not_overwrite_other_files(sensitive_database, tmp_path, command):
    other_database = shutil.copy(sensitive_database.cli.path, tmp_path / "other.duckdb")
    (page := tmp_path / "index.html").write_text("<html>user content</html>")
    for path in (sensitive_database.cli.path, other_database, page):
        original_bytes = path.read_bytes()
        assert "Nothing was written" in sensitive_database.cli.assert_fails(command, path)
        assert path.read_bytes() == original_bytes


def test_stale_results_are_rejected_or_marked(sensitive_database, copy_database, tmp_path):
    cli, output_path = copy_database(sensitive_database.cli), tmp_path / "out.duckdb"
    (indications_path := tmp_path / "indications.csv").write_text("drug,disease\naspirin,gout\n")
    cli("load", "indications", indications_path)
    assert "--allow-stale" in cli.assert_fails("publish", output_path)
    assert not output_path.exists()
    assert "Stale" in cli("publish", output_path, "--allow-stale").stderr
    with duckdb.connect(output_path, read_only=True) as connection:
        assert fetch_rows(connection, "SELECT is_stale, is_simulated FROM meta.publication") == [
            (True, False)
        ]
        stale = fetch_rows(
            connection, "SELECT table_name FROM meta.published_table WHERE state = 'stale'"
        )
    assert ("results.candidate",) in stale
    assert ("results.drug_effect",) not in stale


def test_publish_hides_spark_location_and_small_counts(sensitive_database, copy_database, tmp_path):
    cli = copy_database(sensitive_database.cli)
    with cli.open_for_write() as connection:
        execute(
            connection, "UPDATE meta.attrition SET kind = 'records on spark' WHERE kind = 'ehr'"
        )
        execute(connection, "UPDATE meta.setting SET value = 'ward7' WHERE key = 'spark_records'")
    cli("publish", tmp_path / "out.csv", "--allow-stale")
    assert "ward7" not in (tmp_path / "out.csv" / "meta.setting.csv").read_text()
    assert '"unknown test",\n' in (tmp_path / "out.csv" / "meta.attrition.csv").read_text()


def test_publish_rejects_database_without_results(cli, tmp_path):
    assert "no results yet" in cli.assert_fails("publish", tmp_path / "out.duckdb")


def test_publish_and_report_return_same_counts(sensitive_database, outputs, tmp_path):
    database_path, limits = sensitive_database.cli.path, ResourceLimits(thread_count=1)
    output_path, page_path = tmp_path / "out.duckdb", tmp_path / "out.html"
    report = publish_results(database_path, output_path, "duckdb", False, limits=limits)
    assert (report.path, report.is_stale, report.is_held_back) == (output_path, False, False)
    assert f"Held back {report.unknown_drug_count} drug names" in outputs.log
    assert f"drug effects {report.suppressed_counts['drug effects']}," in outputs.log
    assert write_report(database_path, page_path, limits=limits) == replace(report, path=page_path)
