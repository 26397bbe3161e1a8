"""Disease signs and scores on the public NHANES files of 1999-2016."""

import gzip
import io

import pandas as pd
import pyreadstat
import pytest

CARDIOMETABOLIC_DISEASES = [
    "congestive heart failure",
    "coronary heart disease",
    "heart attack",
    "stroke",
    "type 2 diabetes",
]


@pytest.fixture(scope="module")
def real_database(create_cli, shared_directory):
    cli = create_cli()
    cli("load", "nhanes", shared_directory / "data" / "nhanes")
    cli("load", "effects", shared_directory / "data" / "ccmdr" / "DrugEffect.csv")
    cli("refresh")
    return cli


@pytest.fixture(scope="module")
def signs(real_database):
    return (
        real_database.fetch_frame("FROM results.disease_sign")
        .set_index(["disease", "lab"])
        .sort_index()
    )


def test_paper_method_matches_reference(real_database, shared_directory):
    columns = ["disease", "lab", "n_cases", "n_controls", "sign", "u", "p_value"]
    expected = pd.read_csv(shared_directory / "reference" / "paper_disease_sign.csv")[columns]
    expected = expected.sort_values(["disease", "lab"], ignore_index=True)
    actual = real_database.fetch_frame("FROM paper.disease_sign ORDER BY disease, lab")[columns]
    assert len(actual) == 210
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-6, atol=1e-300)
    assert actual["u"].tolist() == expected["u"].tolist()


def test_cardiometabolic_diseases_have_no_negative_lipid_sign(signs):
    assert (signs.loc[(CARDIOMETABOLIC_DISEASES, ["ldl", "cholesterol"]), "sign"] >= 0).sum() == 10


@pytest.mark.parametrize("statin", ["atorvastatin", "simvastatin"])
def test_only_paper_score_penalizes_statins_for_lowering_lipids(real_database, statin):
    explanation = real_database("explain", statin, "heart attack", "--format", "json").json
    points = {term["lab"]: term["points"] for term in explanation["paper_terms"]}
    assert points["ldl"] == -1
    assert sum(points.values()) == explanation["paper_score"][0]["score"]
    lipids = [term for term in explanation["lab_terms"] if term["lab"] in ("ldl", "cholesterol")]
    assert all(term["contribution"] > 0 for term in lipids)
    assert explanation["lab_score"][0]["score"] > 0


@pytest.mark.parametrize(
    ("disease", "lab", "sign"),
    [
        ("type 2 diabetes", "hba1c", 1),
        ("asthma", "eosinophils", 1),
        ("kidney disease", "creatinine", 1),
        ("gout", "urate", 1),
        ("hypertension", "systolic_bp", 1),
        ("anemia", "hemoglobin", -1),
        ("liver disease", "ast", 1),
    ],
)
def test_default_method_finds_established_associations(signs, disease, lab, sign):
    assert signs.loc[(disease, lab), "sign"] == sign


def test_valid_signs_cover_most_diseases_and_labs(signs):
    valid_signs = signs[signs["status"] == "ok"].reset_index()
    assert valid_signs["disease"].nunique() >= 18
    assert valid_signs["lab"].nunique() >= 50


def test_results_are_in_standard_units_in_every_cycle(real_database):
    assert not real_database.fetch_rows(
        "SELECT lab, cycle FROM nhanes.lab_result JOIN model.survey_adult USING (seqn) "
        "JOIN vocab.lab USING (lab) GROUP BY lab, cycle, typical_value "
        "HAVING weighted_avg(calibrated_value, exam_weight) / typical_value NOT BETWEEN 0.5 AND 2"
    )


def test_drug_classes_cover_cdc_categories(real_database, shared_directory):
    content = gzip.decompress(
        (shared_directory / "data/nhanes/1999-2000/RXQ_DRUG.xpt.gz").read_bytes()
    )
    drugs, _ = pyreadstat.read_xport(io.BytesIO(content), encoding="windows-1252")
    categories = drugs.filter(regex="RXDICN").agg("|".join, axis=1)
    reported_medicines = {
        name
        for (name,) in real_database.fetch_rows("SELECT DISTINCT medicine FROM nhanes.prescription")
    }
    medicine_classes = real_database.fetch_frame("FROM nhanes.medicine_class")
    for category, drug_class in {
        "(STATINS)": "statin",
        "(ACE) INHIBITORS": "ace inhibitor",
        "ANGIOTENSIN II INHIBITORS": "angiotensin receptor blocker",
        "BETA-ADRENERGIC BLOCKING AGENTS": "beta blocker",
        "LOOP DIURETICS": "loop diuretic",
        "BIGUANIDES": "biguanide",
    }.items():
        members = drugs["RXDDRUG"][categories.str.contains(category, regex=False)].str.lower()
        assert reported_medicines & set(members)
        is_in_class = medicine_classes["drug_class"] == drug_class
        assert reported_medicines & set(members) <= set(medicine_classes["medicine"][is_in_class])
