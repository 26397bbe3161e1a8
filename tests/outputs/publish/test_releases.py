"""Two outputs whose cohorts differ by 1 to 10 patients contain the same results from records."""

import csv
import shutil

import duckdb
import pytest

from pyrepurpose.outputs.publish.catalog import list_tables
from pyrepurpose.outputs.publish.releases import INDEPENDENT_TABLES
from pyrepurpose.pipeline.planner import Planner
from pyrepurpose.terminology.drug_lexicon import ENTERAL_SITES, SITES
from pyrepurpose.warehouse import settings
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.sql import Sql, execute, fetch_column, fetch_rows, run_script
from tests.support.publish import read_report_payload

HELD_BACK = "Held back the records' new figures"
RUN_TABLES = {"meta.run", "meta.publication", "meta.published_table"}


def read_tables(path):
    """Return the rows of every table of the published DuckDB file or Parquet directory `path`."""
    if path.is_dir():
        with duckdb.connect() as connection:
            return {
                file.stem: fetch_rows(connection, "FROM $file", file=file)
                for file in path.iterdir()
            }
    with duckdb.connect(path, read_only=True) as connection:
        return {
            table: fetch_rows(connection, "FROM $table", table=Sql(table))
            for table in list_tables(connection)
        }


def read_results(path):
    return {name: rows for name, rows in read_tables(path).items() if name not in RUN_TABLES}


def query_file(path, query):
    with duckdb.connect(path, read_only=True) as connection:
        return fetch_rows(connection, query)


def add_patients(cases, directory, patient_count):
    """Write the first export to `directory`, with `patient_count` more patients."""
    shutil.copytree(cases / "nightly-publication" / "first", directory)
    with (
        (directory / "labs.csv").open("a") as labs,
        (directory / "prescriptions.csv").open("a") as prescriptions,
    ):
        for index in range(patient_count):
            labs.write(f"ADDED{index},2018-02-01,potassium,4.0,mmol/L\n")
            labs.write(f"ADDED{index},2019-03-01,potassium,{5 + index / 100},mmol/L\n")
            prescriptions.write(f"ADDED{index},clozapine,2019-01-01,2019-06-01\n")
    return directory


def load_and_refresh(cli, export_directory):
    cli("load", "ehr", export_directory)
    cli("refresh")


@pytest.fixture(scope="module")
def first_export_cli(create_cli, cases):
    cli = create_cli()
    load_and_refresh(cli, cases / "nightly-publication" / "first")
    run = cli.fetch_rows("FROM meta.current_run")
    assert HELD_BACK not in cli("publish", cli.path.with_name("first.duckdb")).stderr
    assert cli.fetch_rows("FROM meta.current_run") == run
    return cli


@pytest.fixture(scope="module")
def first_results(first_export_cli):
    return read_results(first_export_cli.path.with_name("first.duckdb"))


@pytest.fixture(scope="module")
def second_export_cli(first_export_cli, copy_database, cases):
    cli = copy_database(first_export_cli)
    load_and_refresh(cli, cases / "nightly-publication" / "second")
    return cli


def test_release_keeps_results_current_and_is_recorded_once(first_export_cli, tmp_path):
    content = first_export_cli.path.read_bytes()
    assert "Nothing to recompute" in first_export_cli("refresh").stderr
    assert HELD_BACK not in first_export_cli("report", tmp_path / "report.html").stderr
    assert first_export_cli.path.read_bytes() == content


@pytest.mark.parametrize("name", ["second.duckdb", "second.parquet"])
def test_added_patient_changes_no_result(second_export_cli, first_results, tmp_path, name):
    assert HELD_BACK in second_export_cli("publish", tmp_path / name).stderr
    assert read_results(tmp_path / name) == first_results
    tables = read_tables(tmp_path / name)
    [(_, run_id, *_, is_held_back, figures_run_id, _)] = tables["meta.publication"]
    assert (run_id, is_held_back, figures_run_id) == (4, True, 2)
    states = {table: state for table, _, state, _ in tables["meta.published_table"]}
    assert states["results.drug_effect"] == "held back"


def test_report_shows_released_results(first_export_cli, second_export_cli, tmp_path):
    first_export_cli("report", first := tmp_path / "first.html")
    second_export_cli("report", second := tmp_path / "second.html")
    assert read_report_payload(first)["parts"] == read_report_payload(second)["parts"] != {}
    assert "Held back the records" in second.read_text(encoding="utf-8")


def test_hold_back_defers_settings_but_not_knowledge(
    second_export_cli, first_results, copy_database, tmp_path
):
    cli = copy_database(second_export_cli)
    (indications := tmp_path / "indications.csv").write_text("drug,disease\naspirin,gout\n")
    cli("load", "indications", indications)
    cli("refresh", "--set", "min_patients_per_drug=15")
    cli("publish", output := tmp_path / "out.duckdb")
    results = read_results(output)
    assert results["results.known_indication"] == [("aspirin", "gout")]
    assert {name for name in results if results[name] != first_results[name]} <= INDEPENDENT_TABLES


def test_small_changes_accumulate_and_every_release_is_compared(
    first_export_cli, copy_database, cases, tmp_path
):
    cli, output = copy_database(first_export_cli), tmp_path / "out.duckdb"
    query = "SELECT is_held_back, n_prescriptions FROM meta.publication, results.drug_use "
    query += "WHERE drug = 'clozapine'"
    for added_count, expected in [(10, (True, 20)), (12, (False, 30)), (1, (True, 30))]:
        load_and_refresh(cli, add_patients(cases, tmp_path / str(added_count), added_count))
        if added_count == 10:
            cli("evaluate")
        cli("publish", output)
        assert query_file(output, query) == [expected]
        # The evaluation is of the cohort with 10 more patients, which was never released.
        assert cli.fetch_rows("FROM results.control_pair")
        assert not query_file(output, "FROM results.control_pair")


def test_later_load_does_not_release_stale_results(
    second_export_cli, first_results, copy_database, cases, tmp_path
):
    cli = copy_database(second_export_cli)
    cli("load", "ehr", add_patients(cases, tmp_path / "export", 30))
    assert HELD_BACK in cli("publish", tmp_path / "out.duckdb", "--allow-stale").stderr
    assert read_results(tmp_path / "out.duckdb") == first_results


def test_records_on_spark_are_compared_by_counts(first_export_cli, copy_database, tmp_path):
    cli = copy_database(first_export_cli)
    for added_count, expected in [(11, False), (1, True), (10, False)]:
        with cli.open_for_write() as connection:  # as `refresh --engine spark` leaves the file
            execute(
                connection,
                "INSERT INTO meta.spark_input VALUES ('labs', $added_count, 'hash');"
                "UPDATE results.drug_use SET n_patients = n_patients + $added_count;"
                "UPDATE meta.stage_run SET fingerprint = json_merge_patch(fingerprint, "
                "json_object('setting engine', 'spark', 'meta.spark_input', $content_hash))",
                added_count=added_count,
                content_hash=f"1:{added_count}",
            )
        message = cli("publish", tmp_path / "out.duckdb", "--allow-stale").stderr
        assert (HELD_BACK in message) == expected


def test_earlier_spark_input_does_not_identify_local_records(
    first_export_cli, copy_database, cases, tmp_path
):
    cli = copy_database(first_export_cli)
    with cli.open_for_write() as connection:
        execute(connection, "INSERT INTO meta.spark_input VALUES ('labs', 1, 'hash')")
    cli("refresh")
    assert HELD_BACK not in cli("publish", tmp_path / "out.duckdb").stderr
    load_and_refresh(cli, cases / "nightly-publication" / "second")
    assert HELD_BACK in cli("publish", tmp_path / "out.duckdb").stderr


def test_reset_history_releases_current_results(
    second_export_cli, first_results, copy_database, tmp_path
):
    cli = copy_database(second_export_cli)
    assert HELD_BACK not in cli("publish", tmp_path / "out.duckdb", "--reset-history").stderr
    effects = read_results(tmp_path / "out.duckdb")["results.drug_effect"]
    assert effects != first_results["results.drug_effect"]
    assert cli.fetch_rows("SELECT count(DISTINCT cohort_digest) FROM meta.cohort_sketch") == [(1,)]


def test_history_contains_no_patient_id(first_export_cli):
    query = "SELECT table_name FROM duckdb_tables() WHERE table_name ~ '(release|cohort_).*'"
    with open_read_only(first_export_cli.path) as connection:
        tables = map(Sql, fetch_column(connection, query))
        history = str([fetch_rows(connection, "FROM meta.$table", table=table) for table in tables])
    assert "spironolactone" in history
    assert "P000" not in history


ALTER = "UPDATE ehr.lab_result SET value = value + 1 WHERE patient_key <= {};"
REMOVE = "DELETE FROM ehr.patient WHERE patient_key > 60 - {};"
NEW_IDS = "UPDATE ehr.patient SET patient_id = 'x' || patient_id;"
NEW_MAPPING = "UPDATE ehr.prescription SET drug = drug || '2';"
NO_PATIENT_ROWS = "DELETE FROM ehr.patient;"
ADD_TO_COUNT = "UPDATE results.drug_use SET n_patients = n_patients + {} WHERE drug = 'clozapine';"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("", False),
        (ALTER.format(1), True),
        (ALTER.format(10), True),
        (ALTER.format(11), False),
        (REMOVE.format(10), True),
        (ALTER.format(6) + REMOVE.format(5), False),
        (NEW_IDS, False),
        (NEW_IDS + ALTER.format(10), True),
        (NEW_IDS + ALTER.format(30), False),
        (NEW_MAPPING, False),
        (NEW_MAPPING + REMOVE.format(1), True),
        (NO_PATIENT_ROWS, True),
        (NO_PATIENT_ROWS + ADD_TO_COUNT.format(10), True),
        (NO_PATIENT_ROWS + ADD_TO_COUNT.format(11), False),
        (NO_PATIENT_ROWS + ADD_TO_COUNT.format(11) + NEW_MAPPING, True),
    ],
)
def test_cohort_comparison_detects_small_differences(first_export_cli, tmp_path, change, expected):
    parameters = {
        "cohort_digest": "new",
        "salt": "fixed",
        "mapping_digest": "old",
        "min_cell_size": 11,
    }
    with duckdb.connect(shutil.copy(first_export_cli.path, tmp_path)) as connection:
        run_script(connection, "publish/create_privacy_macros", **parameters)
        run_script(connection, "publish/count_cohort", **parameters)
        run_script(connection, "publish/sketch_cohort", **parameters)
        execute(
            connection,
            "DELETE FROM meta.cohort_count; DELETE FROM meta.cohort_sketch;"
            "INSERT INTO meta.cohort_count FROM current_count; DROP TABLE current_count;"
            "INSERT INTO meta.cohort_sketch FROM current_sketch; DROP TABLE current_sketch;"
            + change,
        )
        if NEW_MAPPING in change:
            parameters["mapping_digest"] = "new"
        run_script(connection, "publish/count_cohort", **parameters)
        if NO_PATIENT_ROWS not in change:
            run_script(connection, "publish/sketch_cohort", **parameters)
        similar_cohorts = run_script(connection, "publish/find_similar_cohorts", **parameters)
        assert bool(similar_cohorts.fetchall()) == expected


def test_independent_tables_have_no_record_inputs(first_export_cli):
    with open_read_only(first_export_cli.path) as connection:
        planner = Planner(connection, settings.read_settings(connection))
        dependent = {"ehr.lab_result", "ehr.prescription", "meta.spark_input"}
        for stage in planner.stages:
            if dependent & planner.compute_fingerprint(stage).keys():
                dependent |= set(stage.outputs)
    assert "results.candidate" in dependent
    assert not dependent & INDEPENDENT_TABLES


def test_unknown_drug_is_published_only_after_approval(cli, cases, tmp_path):
    load_and_refresh(cli, cases / "free-text-drug")
    message = cli("publish", tmp_path / "out.csv").stderr
    assert "Held back 1 drug name that" in message
    assert "status --export" in message
    cli("report", tmp_path / "out.html")
    text = "".join(file.read_text() for file in (tmp_path / "out.csv").iterdir())
    text += str(read_report_payload(tmp_path / "out.html")) + message
    assert "spironolactone" in text
    assert "private-marker" not in text.lower()

    cli("status", "--export", terms := tmp_path / "terms.csv")
    with terms.open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    with terms.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, [*row[:-1], "trial kit"]])
    cli("load", "terms", terms)
    load_and_refresh(cli, cases / "free-text-drug")
    assert "Held back" not in cli("publish", tmp_path / "out.csv").stderr
    assert '"trial kit",15' in (tmp_path / "out.csv" / "results.drug_use.csv").read_text()


def test_unknown_drugs_have_unknown_ingredient_or_route(first_export_cli, tmp_path):
    known = [f"vancomycin ({site})" for site in (*SITES, *ENTERAL_SITES)] + ["export ingredient"]
    unknown = ["aspirin (mrs smith)", "call ward 7 (topical)", "rest of a combination"]
    with duckdb.connect(shutil.copy(first_export_cli.path, tmp_path)) as connection:
        execute(
            connection,
            "INSERT INTO results.drug_use SELECT unnest($drugs), 50, 50;"
            "INSERT INTO vocab.drug_name VALUES ('a', 'export ingredient', 'OMOP concept'), "
            "('b', 'rest of a combination', 'ingredient within the name')",
            drugs=known + unknown,
        )
        run_script(connection, "publish/find_unknown_drugs", is_simulated=False)
        assert fetch_column(connection, "FROM unknown_drug ORDER BY drug") == unknown
