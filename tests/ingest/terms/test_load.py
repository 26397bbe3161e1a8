"""`load terms` and `unload terms`."""

import csv

import pytest

UNKNOWN_RESULTS = """1,2020-01-01,-GLU2,90,mg/dL
1,2020-01-02,-GLU2,91,mg/dL
1,2020-01-03,Shoe size,9,
1,2020-01-04,HbA1c,53,IFCC
1,2020-01-05,Sodium,14,cmol/L
"""


def write_answers(path, answers):
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(
            row | {"maps_to": answers.get(row["term"], row["maps_to"])} for row in rows
        )
    return rows


def test_exported_unknown_terms_load_with_answers(cli, write_csv_export, fetch_records, tmp_path):
    directory = write_csv_export(
        write_csv_export.labs + UNKNOWN_RESULTS,
        write_csv_export.prescriptions + "1,Ward mix 7,2020-01-01,5\n",
    )
    cli("load", "ehr", directory)
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    for _ in range(2):
        cli("status", "--export", first)
    assert "nothing in its column maps_to" in cli.assert_fails("load", "terms", first)
    rows = write_answers(
        first, {"'-GLU2": "Glucose", "IFCC": "mmol/mol", "Ward mix 7": "Lasix/metformin"}
    )
    assert [(row["term"], row["n_rows"]) for row in rows[:2]] == [
        ("'-GLU2", "2"),
        ("Shoe size", "1"),
    ]
    assert "Nothing was written" in cli.assert_fails("status", "--export", first)
    cli("load", "terms", first)
    assert cli("status", "--format", "json").json["load_again"][0]["name"] == "default"

    cli("status", "--export", second)  # includes the first file's answers
    write_answers(second, {"Shoe size": "none", "cmol/L": "10,0"})
    cli("load", "terms", second)
    cli("load", "ehr", directory)
    results, prescriptions, dropped = fetch_records(cli)
    assert [row[3] for row in results if row[0] == "1"] == [90, 91, 7, 140]
    assert [row[1] for row in prescriptions if row[0] == "1"] == ["furosemide", "metformin"]
    assert dropped == {"a test left out by the user": 1}
    status = cli("status", "--format", "json").json
    assert status["load_again"] == status["unmapped"] == []


def test_load_extends_tables_and_unload_restores_them(
    cli, write_export, write_csv_export, fetch_records
):
    def fetch_tables():
        names = ("vocab.lab", "vocab.lab_code", "nhanes.question")
        return [cli.fetch_rows(f"FROM {name} ORDER BY ALL") for name in names]

    bundled_rows = fetch_tables()
    directory = write_export(
        {
            "lab.csv": "Lab,Unit,possible_high\nFerritin,ng/mL,\nglucose,mg/dL,100\n",
            "code.csv": "code,lab\n2276-4,ferritin\n",
            "question.csv": "disease,variable\nAnaemia,mcq999\n",
            "disease.csv": "disease,name\nasthma,wheezing disease\n",
        }
    )
    for name in ("lab", "code", "question", "disease"):
        cli("load", "terms", directory / f"{name}.csv")
    assert cli.fetch_rows("SELECT disease FROM nhanes.question WHERE variable = 'MCQ999'") == [
        ("anemia",)
    ]
    assert cli.fetch_rows("FROM vocab.disease_name WHERE name = 'wheezing disease'")
    assert cli.fetch_rows("SELECT in_paper FROM vocab.lab WHERE lab = 'glucose'") == [(True,)]
    cli("load", "ehr", write_csv_export(write_csv_export.labs + "1,2020-01-01,2276-4,80,ng/mL\n"))
    results, _, dropped = fetch_records(cli)
    assert ("1", "ferritin", "2020-01-01 00:00:00", 80) in results
    assert dropped == {"an impossible value": 1}
    assert "would remove it" in cli.assert_fails("unload", "terms", "--table", "lab")
    cli("unload", "ehr")
    for table in ("lab_code", "vocab.lab", "question"):
        cli("unload", "terms", "--table", table)
    assert fetch_tables() == bundled_rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("type,term,maps_to\ntest,GLU2,glucoze\n", "line 2: 'glucoze' is not a test"),
        ("type,term,detail,maps_to\nunit,x,sodium,mg\n", "not a known unit of sodium"),
        ("type,term,maps_to\ntest,A,ldl\ntest,a,hdl\n", "line 3: 'a' has another meaning"),
        ("lab,unit,factor\nldl,a,1\nldl,b,-1\n", "line 3: CHECK"),
        ("lab,unit\nglucose,mmol/L\n", "would change its unit"),
        ("colour,size\nred,1\n", "nhanes.question: disease,variable"),
    ],
)
def test_load_terms_rejects_invalid_file(cli, write_export, content, message):
    assert message in cli.assert_fails("load", "terms", write_export({"t.csv": content}) / "t.csv")
