"""Write small exports of health records, load them and read the stored records."""

import json

import pytest

LAB_HEADER = "patient_id,date,test,value,unit\n"
LABS_CSV = """patient_id,date,test,value,unit
007,2020-01-13,Glucose,101.5,mg/dL
007,2020-02-01,2345-7,5.5,mmol/L
12345678901234567890,2020-03-04,Creatinine,88.4,µmol/L
12345678901234567890,2020-03-04,Platelets,1234,10*3/uL
"""
PRESCRIPTIONS_CSV = """patient_id,drug,start_date,days_supply
007,Metformin 500 mg tablet,2020-01-20,30
12345678901234567890,Lisinopril-Hydrochlorothiazide,2020-03-01,90
"""


def format_glucose_labs(patient_ids, base_value=100, month_count=6):
    """Return a labs table with `month_count` monthly results for each of `patient_ids`."""
    return LAB_HEADER + "".join(
        f"{patient_id},2020-{month:02}-01,glucose,{base_value + index + month},mg/dL\n"
        for index, patient_id in enumerate(patient_ids)
        for month in range(1, month_count + 1)
    )


@pytest.fixture(scope="session")
def write_export(tmp_path_factory):
    """Write a new directory. `files` maps each name to text, bytes or a list of JSON resources."""

    def write(files):
        directory = tmp_path_factory.mktemp("export")
        for name, content in files.items():
            if isinstance(content, list):
                content = "".join(json.dumps(resource) + "\n" for resource in content)
            (directory / name).parent.mkdir(exist_ok=True, parents=True)
            (directory / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        return directory

    return write


@pytest.fixture(scope="session")
def write_csv_export(write_export):
    """Write an export in the csv layout. By default, its tables are small and valid."""

    def write(labs=LABS_CSV, prescriptions=PRESCRIPTIONS_CSV):
        return write_export({"labs.csv": labs, "prescriptions.csv": prescriptions})

    write.labs, write.prescriptions = LABS_CSV, PRESCRIPTIONS_CSV
    return write


@pytest.fixture(scope="session")
def load_export(copy_database, empty_database):
    """Load the export at `path` into a new database and return its runner."""

    def load(path):
        cli = copy_database(empty_database)
        cli("load", "ehr", path)
        return cli

    return load


@pytest.fixture(scope="session")
def fetch_records():
    """Return a database's results, its prescriptions and its dropped row counts by reason."""

    def fetch(cli):
        results = cli.fetch_rows(
            "SELECT patient_id, lab, CAST(measured_at AS VARCHAR), round(value, 3) "
            "FROM ehr.measurement ORDER BY ALL"
        )
        prescriptions = cli.fetch_rows(
            "SELECT patient_id, drug, CAST(started_at AS VARCHAR), CAST(ended_at AS VARCHAR), "
            "days_supply FROM ehr.prescription JOIN ehr.patient USING (patient_key) ORDER BY ALL"
        )
        dropped = cli.fetch_rows(
            "SELECT reason, sum(n_rows) FROM meta.attrition WHERE kind = 'ehr' "
            "AND outcome = 'dropped' AND step <> 'patients' GROUP BY reason"
        )
        return results, prescriptions, dict(dropped)

    return fetch
