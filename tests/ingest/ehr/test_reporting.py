"""Messages about a stored load."""

from tests.support.ehr import PRESCRIPTIONS_CSV


def test_load_reports_default_length_count(cli, write_csv_export):
    prescriptions = PRESCRIPTIONS_CSV + "007,aspirin,2020-01-01,\n"
    message = cli("load", "ehr", write_csv_export(prescriptions=prescriptions)).stderr
    assert "1 of 3 prescriptions have no end or supply" in message
