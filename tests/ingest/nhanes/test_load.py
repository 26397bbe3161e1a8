"""`load nhanes` and `unload nhanes`."""

import gzip

import pandas as pd
import pytest

from pyrepurpose.ingest.nhanes import files, transport
from tests.support.nhanes import generate_cycle, write_tables

CONTENT_QUERY = (
    "SELECT cycle, lab, seqn, round(value, 9), round(coalesce(subsample_weight, exam_weight), 6) "
    "FROM nhanes.lab_result JOIN nhanes.participant USING (seqn) "
    "UNION ALL SELECT '', disease, seqn, is_case::INT, 0 FROM nhanes.diagnosis "
    "UNION ALL SELECT '', medicine, seqn, 0, 0 FROM nhanes.prescription ORDER BY ALL"
)


@pytest.fixture
def tables():
    return generate_cycle("2015-2016")


def fetch_attrition(cli):
    return dict(cli.fetch_rows("SELECT coalesce(reason, outcome), n_rows FROM meta.attrition"))


def test_load_is_invariant_to_layout_case_format_and_copies(cli, tmp_path, tables):
    earlier_tables = generate_cycle("2013-2014")
    cli("load", "nhanes", write_tables(tmp_path / "standard", tables | earlier_tables))
    expected = cli.fetch_rows(CONTENT_QUERY)
    assert {row[0] for row in expected} == {"", "2013-2014", "2015-2016"}

    nested_tables = {f"a/b/{name.lower()}": frame for name, frame in tables.items()}
    directory = write_tables(tmp_path / "irregular", nested_tables)
    for path in directory.glob("a/b/*"):
        path.with_suffix(".XPT.GZ").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    unsuffixed_tables = {
        name[:-2]: frame.rename(columns=str.lower)[::-1] for name, frame in earlier_tables.items()
    }
    (directory / "link").symlink_to(write_tables(tmp_path / "linked", unsuffixed_tables, ".csv"))
    (directory / "a" / "loop").symlink_to(directory)
    copies = {name: tables[name] for name in ("DEMO_I", "BIOPRO_I", "RXQ_RX_I")}
    write_tables(directory, copies | {"notes": pd.DataFrame({"a": [1]})}, ".csv")
    write_tables(directory, {"L40_2_B": tables["BIOPRO_I"].assign(LBXSAL=1.0)})
    (directory / "._DEMO_I.xpt").write_bytes(b"\0")
    cli("load", "nhanes", directory)
    assert cli.fetch_rows(CONTENT_QUERY) == expected
    read_frames = [*tables.values(), *earlier_tables.values(), *copies.values()]
    assert fetch_attrition(cli)["read"] == sum(map(len, read_frames))


@pytest.mark.parametrize("expected_cycle", ["2017-2020", "2017-2018"])
def test_load_keeps_larger_of_overlapping_cycles(cli, tmp_path, expected_cycle):
    prepandemic_tables = generate_cycle("2017-2020", 900)
    if expected_cycle == "2017-2018":
        prepandemic_tables = {"P_DEMO": prepandemic_tables["P_DEMO"]}
    cli("load", "nhanes", write_tables(tmp_path, generate_cycle("2017-2018") | prepandemic_tables))
    assert cli.fetch_rows("SELECT cycle FROM nhanes.cycle") == [(expected_cycle,)]
    assert cli.fetch_rows("SELECT DISTINCT cycle FROM nhanes.cycle_variable") == [(expected_cycle,)]
    assert any("shares its people" in reason for reason in fetch_attrition(cli))


def test_load_reads_variables_and_weights_of_latest_cycle(cli, tmp_path):
    tables = generate_cycle("2021-2023")
    participants = tables["DEMO_L"][["SEQN"]]
    tables["BIOPRO_L"]["WTPH2YR"] = 7.0
    tables["TRIGLY_L"]["LBXTLG"] = 120.0
    tables["RXQ_RX_L"] = participants.assign(RXQ033=1, RXQ050=2)
    tables["BPXO_L"] = participants.assign(BPXODI1=70, BPXODI2=0, BPXODI3=80)
    tables["HSCRP_L"] = participants.assign(LBXHSCRP=2.5)
    assert "no prescriptions" in cli("load", "nhanes", write_tables(tmp_path, tables)).stderr
    maxima = cli.fetch_frame(
        "SELECT lab, max(calibrated_value) AS value, max(subsample_weight) AS weight "
        "FROM nhanes.lab_result GROUP BY lab"
    ).set_index("lab")
    assert maxima["value"][["triglycerides", "diastolic_bp", "crp"]].tolist() == [120, 75, 2.5]
    assert maxima["weight"]["albumin"] == 7 * 2


def test_load_counts_rows_without_demographics(cli, tmp_path, tables):
    tables["BIOPRO_H"] = generate_cycle("2013-2014")["BIOPRO_H"]
    assert "BIOPRO_H" in cli("load", "nhanes", write_tables(tmp_path, tables)).stderr
    assert fetch_attrition(cli)["the participant is in no demographics file"] == 600


@pytest.mark.parametrize(
    ("corrupt", "expected_cause"),
    [
        (lambda content: content[:-1001], "truncated"),
        (lambda content: content[:-80], "truncated"),
        (lambda content: content[: -32 * 300], "truncated"),  # at a row and record boundary
        (lambda content: content[:500], "truncated"),
        (lambda content: gzip.compress(content)[:-100], "cut-off"),
        (lambda _: b"\r\n<!DOCTYPE html><title>Page Not Found</title>", "HTML web page"),
        (lambda _: b"", "empty"),
        (lambda _: b"SEQN,LBXSAL\n1,4\n", "not a SAS transport"),
    ],
)
def test_load_rejects_corrupt_file(cli, tmp_path, tables, corrupt, expected_cause):
    path = write_tables(tmp_path, tables) / "BIOPRO_I.xpt"
    path.write_bytes(corrupt(path.read_bytes()))
    message = cli.assert_fails("load", "nhanes", tmp_path)
    assert str(path) in message
    assert expected_cause in message.replace(str(path), "")
    assert " again" in message


@pytest.mark.parametrize(
    ("file_name", "column"),
    [
        ("DEMO_I", "WTMEC2YR"),
        ("DEMO_I", "RIDAGEYR"),
        ("BIOPRO_I", "SEQN"),
        ("DIQ_I", "DIQ010"),
        ("TRIGLY_I", "WTSAF2YR"),
        ("RXQ_RX_I", "RXDDRUG"),
    ],
)
def test_load_reports_missing_column(cli, tmp_path, tables, file_name, column):
    tables[file_name] = tables[file_name].rename(columns={column: "OTHER"})
    message = cli.assert_fails("load", "nhanes", write_tables(tmp_path, tables, ".csv"))
    assert f"{file_name}.csv has no column" in message
    assert column in message.partition("has no column")[2]


def test_load_rejects_directory_without_required_files(cli, tmp_path, tables):
    assert "is not a directory" in cli.assert_fails("load", "nhanes", tmp_path / "absent")
    assert "contains no NHANES files" in cli.assert_fails("load", "nhanes", tmp_path)
    write_tables(tmp_path / "a", {"MCQ_I": tables["MCQ_I"]})
    assert "no demographics file" in cli.assert_fails("load", "nhanes", tmp_path / "a")
    write_tables(tmp_path / "b", {"DEMO_I": tables["DEMO_I"]})
    assert "no results or answers" in cli.assert_fails("load", "nhanes", tmp_path / "b")


def test_load_rejects_conflicting_or_nonnumeric_values(cli, tmp_path, tables):
    results, participants = tables["BIOPRO_I"], tables["DEMO_I"]
    for index, (changed_tables, expected_cause) in enumerate(
        [
            ({"old/BIOPRO_I": results.assign(LBXSAL=1)}, "different values of LBXSAL"),
            ({"old/DEMO_I": participants.assign(RIDAGEYR=1)}, "describe the same participants"),
            ({"BIOPRO_I": pd.concat([results, results[:1].assign(LBXSAL=1)])}, "row 601"),
            ({"DIQ_I": tables["DIQ_I"].assign(DIQ010="Yes")}, "numeric codes"),
        ]
    ):
        directory = write_tables(tmp_path / str(index), tables | changed_tables, ".csv")
        assert expected_cause in cli.assert_fails("load", "nhanes", directory)


@pytest.mark.parametrize(("module", "limit"), [(transport, "MAX_BYTES"), (files, "MAX_FILE_COUNT")])
def test_load_enforces_size_limits(cli, tmp_path, tables, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    assert "limit of 3 " in cli.assert_fails("load", "nhanes", write_tables(tmp_path, tables))


def test_unload_deletes_survey(cli, tmp_path, tables):
    cli("load", "nhanes", write_tables(tmp_path, tables))
    cli("unload", "nhanes")
    assert not cli.fetch_rows("FROM nhanes.response")
    assert "Loaded: none" in cli.assert_fails("unload", "nhanes")


def test_load_terms_reads_added_condition_and_lab(cli, tmp_path, tables):
    is_case = tables["MCQ_I"]["SEQN"] % 2 == 0
    tables["MCQ_I"]["MCQ080"] = 2.0 - is_case
    tables["BIOPRO_I"]["LBXZN"] = 80.0 + tables["MCQ_I"]["SEQN"] % 7 + 10 * is_case
    cli("load", "nhanes", write_tables(tmp_path / "survey", tables))
    for text in (
        "disease,variable\noverweight,MCQ080",
        "lab,name,unit\nzinc,Zinc,ug/dL",
        "lab,variable\nzinc,lbxzn",
    ):
        (tmp_path / "terms.csv").write_text(text)
        cli("load", "terms", tmp_path / "terms.csv")
    cli("refresh")
    assert cli.fetch_rows(
        "SELECT sign, round(difference) FROM results.disease_sign JOIN results.disease_sign_detail "
        "USING (disease, lab) WHERE disease = 'overweight' AND lab = 'zinc'"
    ) == [(1, 10)]
