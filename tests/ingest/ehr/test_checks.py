"""Rejected loads. Their error messages contain no patient data."""

import pytest

from tests.support.ehr import LAB_HEADER, PRESCRIPTIONS_CSV, format_glucose_labs

PRIVATE_ID = "SECRET4471"

PRESCRIPTION_HEADER = "patient_id,drug,start_date\n"


@pytest.fixture(scope="module")
def loaded_cli(copy_database, empty_database, write_export):
    """A runner on a database with one result. A rejected load does not change it."""
    cli = copy_database(empty_database)
    directory = write_export({"labs.csv": LAB_HEADER + "1,2020-01-01,Glucose,99,mg/dL\n"})
    assert "has no prescriptions" in cli("load", "ehr", directory).stderr
    return cli


def test_load_rejects_removal_of_whole_table(cli, cases, write_export):
    cli("load", "ehr", cases / "partial-replacement" / "labs.csv")
    message = cli.assert_fails("load", "ehr", cases / "partial-replacement" / "prescriptions.csv")
    assert "no table of labs" in message
    labs = {"labs.csv": format_glucose_labs("ab")}
    cli("load", "ehr", write_export(labs | {"patients.csv": "patient_id,birth_year\na,1950\n"}))
    assert "no table of patients" in cli.assert_fails("load", "ehr", write_export(labs))


def test_load_rejects_ids_that_lost_leading_zeros(cli, cases):
    assert "2 patient ids match" in cli.assert_fails("load", "ehr", cases / "ids-differ")


@pytest.mark.parametrize("variant", ["ab-12", "AB12", "AB-0012"])
def test_load_rejects_ids_formatted_differently(cli, write_csv_export, variant):
    directory = write_csv_export(
        format_glucose_labs(["AB-12"]), f"{PRESCRIPTION_HEADER}{variant},aspirin,2020-01-01"
    )
    assert "1 patient ids match" in cli.assert_fails("load", "ehr", directory)


def test_load_keeps_id_variants_within_one_table_apart(cli, write_csv_export):
    prescriptions = f"{PRESCRIPTION_HEADER}7,aspirin,2020-01-01"
    cli("load", "ehr", write_csv_export(format_glucose_labs(["007", "7", "-7"]), prescriptions))
    assert cli.fetch_rows("SELECT count(*) FROM ehr.patient") == [(3,)]


def test_error_message_masks_unparsed_cell(cli, cases):
    message = cli.assert_fails("load", "ehr", cases / "name-in-message")
    assert "line 2: a cell of the shape 'aaaaaaa-aaaaaa'" in message
    assert "PRIVATE" not in message


@pytest.mark.parametrize(("patient_count", "expected"), [(10, "'aaaa'"), (11, "'Zork'")])
def test_error_message_quotes_only_common_terms(cli, write_csv_export, patient_count, expected):
    labs = format_glucose_labs(range(patient_count)).replace("glucose", "Zork")
    assert expected in cli.assert_fails("load", "ehr", write_csv_export(labs))


def test_negated_drugs_load_without_exposure(cli, cases, fetch_records):
    cli("load", "ehr", cases / "negated-drugs")
    results, prescriptions, dropped = fetch_records(cli)
    assert (len(results), prescriptions, sum(dropped.values())) == (1, [], 4)


@pytest.mark.parametrize(
    ("rows", "phrases"),
    [
        ("", ["no rows of labs would be kept"]),
        (f"{PRIVATE_ID},2020-01-01,Zork,1,x\n", ["unknown test", "'aaaa'", "status --export"]),
        (f"{PRIVATE_ID},2020-01-01,Glucose,9-9,mg/dL\n" * 4, ["4 of 4", "line 2: ", "'#-#'"]),
        (f"{PRIVATE_ID},day 4,Glucose,99,mg/dL\n" * 4, ["'aaa #': the date cannot be read"]),
        (f"{PRIVATE_ID},01/02/2020,Glucose,99,mg/dL\n", ["--dates day-first"]),
        (f"{PRIVATE_ID},2020-01-01,Glucose,9,9,mg/dL\n", ["line 2", "6 cells"]),
        (f'{PRIVATE_ID},2020-01-01,Platelets,"1,234",K/uL\n', ["--decimal"]),
        ("1.23457E+17,2020-01-01,Glucose,99,mg/dL\n", ["scientific notation"]),
        (f"{PRIVATE_ID},{PRIVATE_ID},Glucose,{PRIVATE_ID},mg/dL\n" * 4, ["cannot be read"]),
        (f"{PRIVATE_ID},2020-01-01,{PRIVATE_ID},1,mg/dL\n", ["unknown test"]),
        (
            f"2020-01-01,{PRIVATE_ID},Glucose,99,mg/dL\n" * 4,
            ["a patient's id, so check the columns"],
        ),
    ],
)
def test_invalid_rows_are_rejected_without_patient_data(
    loaded_cli, write_csv_export, rows, phrases
):
    drugs = PRESCRIPTIONS_CSV + f"{PRIVATE_ID},aspirin,2020-01-01,1\n"
    message = loaded_cli.assert_fails("load", "ehr", write_csv_export(LAB_HEADER + rows, drugs))
    assert all(phrase in message for phrase in phrases), message
    assert PRIVATE_ID not in message


def test_malformed_files_are_rejected_without_patient_data(loaded_cli, write_export):
    record = f"{PRIVATE_ID},2020-01-01,Glucose,99,mg/dL\n"
    for files, phrase in (
        ({"labs.csv": record * 3}, "has no column"),
        ({"labs.csv": f'{LAB_HEADER}"{record * 3}'}, "quotation mark"),
        (
            {"Observation.ndjson": f'{{"resourceType": "Observation"}}\n{{"id": "{PRIVATE_ID}'},
            "line 2",
        ),
        ({"labs.parquet": b"PAR1\x15" + record.encode()}, "damaged"),
        (
            {"labs.csv": LAB_HEADER + record, "labs.tsv": LAB_HEADER + record},
            "the same table twice",
        ),
        ({"notes.pdf": ""}, "holds no data files"),
    ):
        message = loaded_cli.assert_fails("load", "ehr", write_export(files))
        assert phrase in message
        assert PRIVATE_ID not in message
