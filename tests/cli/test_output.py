"""The formatting of rows on standard output."""

import os
import subprocess
import sys

import pytest


def test_output_is_utf_8_in_any_locale(cli):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    query = ["sql", "SELECT chr(181) || 'g' AS unit", "--format", "csv"]
    arguments = [sys.executable, "cli.py", "--db", cli.path, *query]
    stdout = subprocess.run(arguments, capture_output=True, env=environment, check=True).stdout
    assert stdout == "unit\nµg\n".encode()


def test_json_keeps_columns_of_the_same_name(cli):
    result = cli("sql", "SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a", "--format", "json")
    assert result.json == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


@pytest.mark.parametrize("row_format", ["table", "csv"])
def test_rows_have_no_control_characters(cli, row_format):
    controls = "".join(map(chr, [*range(1, 32), *range(127, 160), 0x202E]))
    query = f"SELECT chr(0) || '{controls}' AS \"a\x1bb\", ['\x1b'] AS nested, '\t=1' AS formula"
    lines = cli("sql", query, "--format", row_format).stdout.removesuffix("\n").split("\n")
    assert len(lines) == {"table": 3, "csv": 2}[row_format]
    assert all(line.isprintable() for line in lines)


def test_exported_terms_escape_control_characters_and_load_back(cli, tmp_path):
    effects, terms = tmp_path / "effects.csv", tmp_path / "terms.csv"
    effects.write_text("drug,lab,effect\nWard\x1b[2J mix,glucose,-5\n")
    cli("load", "effects", effects)
    cli("status", "--export", terms)
    header, row = terms.read_text(encoding="utf-8-sig").splitlines()
    assert row.startswith(r"drug,Ward\u001b[2J mix,")
    terms.write_text(f"{header}\n{row}furosemide\n")
    cli("load", "terms", terms)
    cli("load", "effects", effects)
    assert cli.fetch_rows("SELECT drug FROM knowledge.reported_effect") == [("furosemide",)]
