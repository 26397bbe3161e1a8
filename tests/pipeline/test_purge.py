"""Unloading or replacing records must leave none of their bytes in the file."""

import json

import duckdb
import pytest

ANALYST_OBJECTS = """
    CREATE SCHEMA mine;
    CREATE TYPE mine.grade AS ENUM ('a', 'b');
    CREATE SEQUENCE mine.next_id;
    CREATE TABLE mine.note (id INTEGER PRIMARY KEY DEFAULT nextval('mine.next_id'), g mine.grade);
    CREATE TABLE results.shortlist (drug VARCHAR, note INTEGER);
    INSERT INTO mine.note (g) VALUES ('b');
    CREATE INDEX by_grade ON mine.note (g);
    CREATE VIEW mine.patient_count AS SELECT count(*) AS n FROM ehr.patient;
    CREATE MACRO mine.add_one(x) AS x + 1;
    COMMENT ON TABLE mine.note IS 'Table comment';
    COMMENT ON COLUMN mine.note.g IS 'Column comment';
    COMMENT ON MACRO mine.add_one IS 'Macro comment'"""
CATALOG_QUERIES = [
    "SELECT sql, comment FROM duckdb_tables() ORDER BY ALL",
    "SELECT sql, comment FROM duckdb_views() WHERE NOT internal ORDER BY ALL",
    "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal ORDER BY ALL",
    "SELECT sql FROM duckdb_indexes()",
    "SELECT macro_definition, comment FROM duckdb_functions() WHERE NOT internal",
    "SELECT tags FROM duckdb_databases() WHERE path IS NOT NULL",
    "FROM mine.note",
]
MARKERS = [b"mrn88", b"zzkey", b"zzspelling", b"zztest", b"zzunit", b"zzfile"]


def find_markers(cli, markers=MARKERS):
    content = cli.path.read_bytes().lower()
    return [marker for marker in markers if marker in content]


def write_export(directory, prefix, drug_names, lab_rows=(), file_name="labs.csv"):
    (directory / "labs").mkdir(parents=True)
    labs, drugs = ["patient_id,date,test,value,unit"], ["patient_id,drug,start_date,end_date"]
    for index in range(30):
        patient_id = f"{prefix}{index:03}"
        drugs += [f"{patient_id},{name},2020-06-01,2020-09-15" for name in drug_names]
        labs += [
            f"{patient_id},2020-{month:02}-10,glucose,{ord(prefix[0]) + (index * month) % 17},mg/dL"
            for month in range(1, 13)
        ]
    labs += [f"{prefix}000,2020-01-11,{row}" for row in lab_rows]
    (directory / "labs" / file_name).write_text("\n".join(labs))
    (directory / "prescriptions.csv").write_text("\n".join(drugs))
    return directory


@pytest.fixture(scope="module")
def private_export(tmp_path_factory):
    return write_export(
        tmp_path_factory.mktemp("private"),
        "MRN88",
        ["Home supply ZZKEY", "metformin", "Aspirin (ZZSPELLING)", "Lisinopril 10 mg tablet"],
        ["ZZTEST,1,mg/dL", "glucose,1,ZZUNIT"],
        "ZZFILE.csv",
    )


@pytest.fixture(scope="module")
def private_database(create_cli, private_export):
    cli = create_cli()
    cli("load", "ehr", private_export)
    cli("refresh")
    with duckdb.connect(cli.path) as connection:
        connection.execute(ANALYST_OBJECTS)
        connection.execute(
            "INSERT INTO meta.last_ranking VALUES ('home supply zzkey', 'gout', 1, 1);"
            "INSERT INTO results.neighbour VALUES "
            "('drug', 'metformin', 'laboratory profile', 'home supply zzkey', 1, 1)"
        )
    assert find_markers(cli) == MARKERS
    return cli


def test_unload_case_leaves_no_bytes(cli, cases):
    cli("load", "ehr", cases / "unload")
    cli("refresh")
    markers = [b"mrn8812345", b"private-marker"]
    assert find_markers(cli, markers) == markers
    cli("unload", "ehr")
    assert find_markers(cli, markers) == []


def test_unload_erases_records_and_keeps_catalog(private_database, copy_database):
    cli = copy_database(private_database)
    expected_catalog = [cli.fetch_rows(query) for query in CATALOG_QUERIES]
    cli("unload", "ehr")
    assert find_markers(cli) == []
    assert cli.fetch_rows("FROM vocab.drug_name") == []
    assert [cli.fetch_rows(query) for query in CATALOG_QUERIES] == expected_catalog
    assert cli.fetch_rows("SELECT mine.add_one(n) FROM mine.patient_count") == [(1,)]
    [(hashes,)] = cli.fetch_rows("SELECT input_hashes FROM meta.run WHERE run_id = 1")
    assert len(json.loads(hashes)) == 2


def test_replacing_load_erases_records_and_keeps_results_readable(
    private_database, private_export, copy_database, tmp_path
):
    cli = copy_database(private_database)
    message = cli("load", "ehr", write_export(tmp_path, "P", ["metformin"])).stderr
    assert f"Replaced the earlier ehr load 'default': 2 files in {private_export}" in message
    assert "labs: 360 rows" in message
    assert find_markers(cli) == []
    outcome = cli("effects", "lisinopril")
    assert "glucose" in outcome.stdout
    assert "stale" in outcome.stderr


def test_unload_keeps_drug_names_of_other_loads(private_database, copy_database, tmp_path):
    cli = copy_database(private_database)
    other_export = write_export(tmp_path / "other", "Q", ["Lisinopril 10 mg tablet", "Ward mix 7"])
    cli("load", "ehr", other_export, "--name", "other")
    (tmp_path / "effects.csv").write_text("drug,lab,effect\nGlucophage,glucose,-9\n")
    cli("load", "effects", tmp_path / "effects.csv")
    cli("unload", "ehr")
    assert find_markers(cli) == []
    assert cli.fetch_rows("SELECT name FROM vocab.drug_name ORDER BY 1") == [
        ("Glucophage",),
        ("Lisinopril 10 mg tablet",),
        ("Ward mix 7",),
    ]


def test_uncopyable_table_is_reported(private_database, copy_database):
    cli = copy_database(private_database)
    with duckdb.connect(cli.path) as connection:
        connection.execute(
            "CREATE TABLE tree (id INT PRIMARY KEY, parent INT REFERENCES tree (id))"
        )
        connection.execute("INSERT INTO tree VALUES (1, NULL); INSERT INTO tree VALUES (2, 1)")
    assert "self-referencing foreign keys" in cli.assert_fails("unload", "ehr")
