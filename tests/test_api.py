"""The Python API: its reports, tables, argument validation and errors."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pyrepurpose
from pyrepurpose import Database, UserError
from pyrepurpose.api.frames import create_data_frame
from pyrepurpose.simulation.survey import write_survey

ROOT = Path(__file__).parents[1]
DISEASE = "type 2 diabetes"
EFFECTS = (
    "drug,lab,effect,std_error\n"
    "metformin,glucose,-20,1\nprednisone,glucose,15,1\nmetformin,mystery assay,1,1\n"
)


@pytest.fixture
def database(cli):
    return Database(cli.path, threads=1)


@pytest.fixture
def effects_path(tmp_path):
    (path := tmp_path / "effects.csv").write_text(EFFECTS)
    return path


def assert_matches_json(frame, records):
    assert frame.astype(object).where(frame.notna(), None).to_dict("records") == records


def test_documented_example_runs(tmp_path, effects_path, monkeypatch):
    write_survey(tmp_path / "data/nhanes", {DISEASE: {"glucose": 1.0}}, participant_count=1500)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    [example], variables = re.findall(r"```python\n(.*?)```", page, re.S), {}
    exec(example, variables)
    assert variables["drug"] == "metformin"
    assert "ddr" in variables["skipped"]
    settings = variables["database"].get_settings().set_index("key").value
    assert settings["false_discovery_rate"] == "0.01"
    assert (tmp_path / "report.html").is_file()


def test_load_returns_report_and_prints_nothing(database, effects_path, capsys):
    report = database.load_effects(str(effects_path), name="site")
    assert (report.kind, report.name, report.files) == ("effects", "site", (effects_path,))
    [step] = report.steps.values()
    assert (step.read_count, step.kept_count, sum(step.dropped_counts.values())) == (3, 2, 1)
    assert [term.term for term in report.unknown_terms] == ["mystery assay"]
    assert "mystery" not in repr(report)
    assert capsys.readouterr() == ("", "")
    assert database.load_effects([effects_path], name="site") == report
    assert database.export_unknown_terms(effects_path.with_name("terms.csv")) == 1
    database.unload_effects(name="site")
    assert database.get_status()["loaded"].empty


def test_load_accepts_column_mapping(database, tmp_path):
    (path := tmp_path / "pairs.csv").write_text("drug,x1\nmetformin,asthma\n")
    report = database.load_indications(path, columns={"disease": "x1"})
    assert [step.kept_count for step in report.steps.values()] == [1]


def test_tables_match_command_output(demo):
    database = Database(demo.path)
    candidates = database.get_candidates(disease=DISEASE, limit=20)
    assert_matches_json(candidates, demo("top", DISEASE, "--format", "json").json)
    drug = candidates.drug[0]
    for sections, arguments in [
        (database.explain_candidate(drug, DISEASE), ["explain", drug, DISEASE]),
        (database.get_status(), ["status"]),
    ]:
        expected = demo(*arguments, "--format", "json").json
        assert list(sections) == list(expected)
        for key, frame in sections.items():
            assert_matches_json(frame, expected[key])


@pytest.mark.parametrize("condition", ["true", "false"])
def test_frames_have_column_dtypes(database, condition):
    sql = (
        "SELECT 1, 1::HUGEINT, 1.5, NULL::DOUBLE, true, NULL::TEXT, DATE '2020-01-01' "
        f"WHERE {condition}"
    )
    frame = database.query(sql)
    expected = ["int64", "int64", "float64", "float64", "bool", "str", "datetime64[us]"]
    assert list(map(str, frame.dtypes)) == expected
    from_rows = Database(database.path, table_factory=create_data_frame).query(sql)
    pd.testing.assert_frame_equal(from_rows, frame)


@pytest.mark.parametrize("sql", ["DESCRIBE meta.run", "EXPLAIN SELECT 1", "SHOW ALL TABLES"])
def test_query_accepts_metadata_statements(database, sql):
    assert not database.query(sql).empty


def test_query_keeps_nulls_and_repeated_names(database):
    frame = database.query("SELECT unnest([1, NULL]) AS a, unnest([true, NULL]) AS a")
    assert list(frame.columns) == ["a", "a"]
    assert list(map(str, frame.dtypes)) == ["Int64", "boolean"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: Database(db.path, threads=0), "threads must be"),
        (lambda db: Database(db.path, memory_gb="2"), "memory_gb must be a number"),
        (lambda db: db.get_candidates("gout", method="best"), "method must be one of"),
        (lambda db: db.get_candidates("gout", limit=0), "limit must be from 1"),
        (lambda db: db.get_moves(limit=2.5), "limit must be an integer"),
        (lambda db: db.load_ehr("x", dates="dmy"), "dates must be one of"),
        (lambda db: db.load_controls("x", encoding="hex"), "not a text encoding"),
        (lambda db: db.load_controls(pd.DataFrame()), "not this DataFrame"),
        (lambda db: db.load_effects([]), "at least one"),
        (lambda db: db.publish("x", reset_history="no"), "reset_history must be a bool"),
        (lambda db: db.refresh(settings={"seed": -1}), "seed takes an integer"),
        (lambda db: db.query("DELETE FROM meta.run"), "only reads"),
    ],
)
def test_invalid_argument_raises_user_error(database, call, message):
    with pytest.raises(UserError, match=message):
        call(database)


@pytest.mark.parametrize("row_index", [0, 900_000])
def test_conversion_error_does_not_retain_value(database, row_index):
    value = f"if(range = {row_index}, 'MRN' || 4711, '1')"
    with pytest.raises(UserError, match="could not be read") as error_info:
        database.query(f"SELECT CAST({value} AS INTEGER) FROM range(1000000)")
    error = error_info.value
    assert "MRN4711" not in str(error)
    assert (error.__cause__, error.__context__) == (None, None)


def test_databases_have_independent_limits(database):
    other = Database(database.path, threads=3)
    sql = "SELECT current_setting('threads') AS thread_count"
    assert [db.query(sql).thread_count[0] for db in (database, other, database)] == [1, 3, 1]


def test_exports_resolve():
    assert all(getattr(pyrepurpose, name).__name__ == name for name in pyrepurpose.__all__)


def test_import_and_queries_avoid_heavy_libraries(demo):
    program = f"""
import contextlib, sys
from pyrepurpose import Database
from pyrepurpose.cli.main import invoke
def run(*arguments):
    with contextlib.suppress(SystemExit):
        invoke(["--db", {str(demo.path)!r}, *arguments])
run("--help")
assert not {{"duckdb", "numpy", "pandas"}} & sys.modules.keys()
for arguments in (["top", {DISEASE!r}], ["status"], ["sql", "SELECT 1"]):
    run(*arguments)
    assert "pandas" not in sys.modules, arguments
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, capture_output=True)
