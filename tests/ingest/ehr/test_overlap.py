"""Loads that would count a patient twice."""

from tests.support.ehr import format_glucose_labs


def test_load_rejects_duplicate_export(cli, cases):
    cli("load", "ehr", cases / "duplicate-export")
    for options in ([], ["--different-patients"]):
        message = cli.assert_fails(
            "load", "ehr", cases / "duplicate-export", "--name", "again", *options
        )
        assert "already loaded as 'default'" in message


def test_load_rejects_extended_copy_with_new_ids(cli, write_export):
    cli("load", "ehr", write_export({"labs.csv": format_glucose_labs("abcde")}), "--name", "north")
    copy = write_export({"labs.csv": format_glucose_labs("vwxyz", month_count=9)})
    assert "5 of 5 patients have the same records" in cli.assert_fails("load", "ehr", copy)


def test_shared_ids_require_one_declaration(cli, write_export):
    north = write_export({"labs.csv": format_glucose_labs("abcde")})
    south = write_export({"labs.csv": format_glucose_labs("abcyz", base_value=150)})
    cli("load", "ehr", north)
    message = cli.assert_fails("load", "ehr", south, "--name", "south")
    assert "3 of 5 patient ids" in message
    assert "--different-patients" in message
    cli("load", "ehr", south, "--name", "south", "--different-patients")
    cli("load", "ehr", north)
    assert cli.fetch_rows("SELECT count(*) FROM ehr.patient") == [(10,)]
    cli("unload", "ehr", "--name", "south")
    assert "3 of 5 patient ids" in cli.assert_fails("load", "ehr", south, "--name", "south")
