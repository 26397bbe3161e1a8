"""Placeholder dates, future dates, births and two-digit years."""

import pytest

from tests.support.ehr import LAB_HEADER


def format_sodium_labs(rows):
    return LAB_HEADER + "".join(f"{patient},{day},Sodium,140,mmol/L\n" for patient, day in rows)


def fetch_days(cli):
    query = "SELECT strftime(measured_at, '%Y-%m-%d') FROM ehr.lab_result ORDER BY 1"
    return [day for (day,) in cli.fetch_rows(query)]


def test_placeholder_dates_are_dropped(cli, cases, fetch_records):
    cli("load", "ehr", cases / "placeholder-dates")
    assert fetch_days(cli) == ["2012-05-04"]
    assert fetch_records(cli)[1:] == ([], {"an impossible date": 6})


def test_invalid_dates_are_counted(cli, write_export, fetch_records):
    placeholders = ["1899-12-30", "1904-01-01", "1969-12-31 19:00", "2099-12-31", "9999-12-31"]
    days = [*placeholders, "1974-05-05", "1980-03-01", "1980-06-15", "2012-05-04", "2085-03-02"]
    files = {
        "labs.csv": format_sodium_labs(("a", day) for day in days),
        "patients.csv": "patient_id,dob\na,1980-06-15\n",
    }
    cli("load", "ehr", write_export(files))
    assert fetch_days(cli) == ["1980-06-15", "2012-05-04"]
    assert fetch_records(cli)[2] == {
        "an impossible date": 5,
        "a date before birth": 2,
        "a date in the future": 1,
    }


def test_date_shifted_export_keeps_future_dates(cli, write_export):
    labs = format_sodium_labs([("a", "2110-03-04"), ("b", "2205-01-02"), ("b", "9999-12-31")])
    cli("load", "ehr", write_export({"labs.csv": labs}))
    assert fetch_days(cli) == ["2110-03-04", "2205-01-02"]


def test_ambiguous_two_digit_years_require_date_order(cli, cases):
    message = cli.assert_fails("load", "ehr", cases / "two-digit-years")
    assert "--dates year-first" in message
    assert "##-##-##" in message
    assert "19-03-15" not in message
    cli("load", "ehr", cases / "two-digit-years", "--dates", "year-first")
    assert fetch_days(cli) == ["2019-03-15", "2020-11-28"]
    assert cli.fetch_rows("SELECT birth_year FROM ehr.patient") == [(1955,)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["03/15/19", "01/02/55"], ["1955-01-02", "2019-03-15"]),
        (["99-03-15", "01-02-03"], ["1999-03-15", "2001-02-03"]),
        (["15-MAR-19", "01-FEB-68"], ["1968-02-01", "2019-03-15"]),
    ],
)
def test_unambiguous_two_digit_years_are_parsed(cli, write_export, cells, expected):
    cli("load", "ehr", write_export({"labs.csv": format_sodium_labs(enumerate(cells))}))
    assert fetch_days(cli) == expected


def test_one_mistyped_date_does_not_establish_year_order(cli, write_export):
    cells = ["15/03/19"] * 30 + ["45/03/19"]
    directory = write_export({"labs.csv": format_sodium_labs(enumerate(cells))})
    assert "--dates year-first" in cli.assert_fails("load", "ehr", directory)


def test_birth_year_is_parsed_from_each_format(cli, write_export):
    formats_of_1955 = [
        *("1955", "1955-01", "1955-01-15", "1955-01-15T00:00:00Z", "19550115", "15011955"),
        *("1/15/55", "15.01.55", "1/15/55 0:00", "15-JAN-55", "15JAN1955", "Jan 15, 1955"),
    ]
    births = dict.fromkeys(formats_of_1955, 1955) | {"1/15/25": 1925, "1/15/05": 2005}
    births |= dict.fromkeys(["1900-01-01", "9999-12-31", "2085-01-15", "unknown"])
    files = {
        "labs.csv": format_sodium_labs((f'"p{cell}"', "2012-05-04") for cell in births),
        "patients.csv": "patient_id,dob\n" + "".join(f'"p{cell}","{cell}"\n' for cell in births),
    }
    cli("load", "ehr", write_export(files))
    assert dict(cli.fetch_rows("SELECT patient_id[2:], birth_year FROM ehr.patient")) == births
