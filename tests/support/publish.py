"""Fixtures for the tests of `publish` and `report`."""

import base64
import gzip
import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from pyrepurpose.simulation.survey import write_survey

CANARY = "zq7marked"  # part of every patient id and free-text note; no output may contain it
MARKUP_DRUG = "zorb</script><img src=x onerror=alert(1)><!--"
FORMULA_DRUG = "=zap(1);=zip"


@dataclass
class SensitiveDatabase:
    """Records with canaries and planted small cells, refreshed with a minimum of 3 patients."""

    cli: object
    log: str  # the output of the commands that built it


def write_sensitive_records(directory):
    rng = np.random.default_rng(0)
    patients_by_drug = {
        "metformin": range(100),  # 96 have glucose results, so subtraction gives 4
        "atorvastatin": range(100, 200),  # 6 have LDL results
        "warfarin": range(200, 210),  # 10: rare, but also in the indications
        "lisinopril": range(210, 221),  # 11: the minimum cell size
        f"zyx ask mrs {CANARY}": range(221, 225),  # a free-text note in the drug column
        MARKUP_DRUG: range(225, 260),
        FORMULA_DRUG: range(260, 300),
        f"study kit {CANARY}": range(260, 300),  # common, unknown, collinear with FORMULA_DRUG
        f"aspirin / {CANARY}": range(300, 315),  # partly unknown
    }
    patients_by_lab = {
        "glucose": range(4, 330),
        "ldl": [*range(106), *range(200, 330)],
        "tsh": range(3),
    }
    effects = {("metformin", "glucose"): -30, ("atorvastatin", "ldl"): -60}
    effects |= {(drug, "glucose"): -25 for drug in list(patients_by_drug)[2:]}
    start_dates = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 900, 330), "D")
    results = []
    for lab, patients in patients_by_lab.items():
        baseline, unit = (2, "mIU/L") if lab == "tsh" else (130, "mg/dL")
        for patient in patients:
            drug = next((drug for drug, ids in patients_by_drug.items() if patient in ids), None)
            for day in (-400, -300, -200, -20, 20, 100, 200, 300, *[3] * (patient % 20 == 0)):
                value = baseline * rng.normal(1, 0.03) + (day > 0) * effects.get((drug, lab), 0)
                date = start_dates[patient] + pd.Timedelta(days=day)
                results.append((f"{CANARY}{patient}", date, lab, round(value, 2), unit))
    results += [
        (f"{CANARY}{patient}", start_dates[patient], f"call {CANARY}{patient}", 1, "")
        for patient in range(3)
    ]
    prescriptions = [
        (f"{CANARY}{patient}", drug, start_dates[patient], 365)
        for drug, patients in patients_by_drug.items()
        for patient in patients
    ]
    directory.mkdir()
    for name, rows, columns in (
        ("labs", results, "patient_id date test value unit"),
        ("prescriptions", prescriptions, "patient_id drug start_date days_supply"),
    ):
        pd.DataFrame(rows, columns=columns.split()).to_csv(directory / f"{name}.csv", index=False)


@pytest.fixture(scope="session")
def sensitive_database(create_cli, tmp_path_factory):
    """The input directory's name contains the reversed canary, which detects leaked paths."""
    directory = tmp_path_factory.mktemp(f"ward-{CANARY[::-1]}")
    write_sensitive_records(directory / "records")
    effects = {"type 2 diabetes": {"glucose": 1.0}, "heart attack": {"ldl": 1.0}}
    write_survey(directory / "survey", effects, participant_count=2000, treatment=False)
    (directory / "indications.csv").write_text(
        "drug,disease\nmetformin,type 2 diabetes\nwarfarin,stroke\naspirin,heart attack\n"
        "aspirin,stroke\nlisinopril,heart attack\nibuprofen,<b>bold</b> fever\n"
        f'"{MARKUP_DRUG}",stroke\n"{FORMULA_DRUG}",stroke\nibuprofen,"red\x1b[31m\nrash"\n'
    )
    cli = create_cli()
    results = [
        cli("load", "ehr", directory / "records"),
        cli("load", "nhanes", directory / "survey"),
        cli("load", "indications", directory / "indications.csv"),
        cli(
            "refresh",
            *("--set", "min_patients_per_drug=3", "--set", "paper_min_cases=100"),
            *("--set", "adjacent_differences=on"),
        ),
    ]
    return SensitiveDatabase(cli, "".join(result.stdout + result.stderr for result in results))


def read_report_payload(path):
    """Return the payload of the report at `path`, with its partitions decompressed."""
    page = path.read_text(encoding="utf-8")
    payload = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])
    for key, encoded in payload["parts"].items():
        payload["parts"][key] = json.loads(gzip.decompress(base64.b64decode(encoded)))
    return payload
