"""Sheets and encodings in the loaders of single tables."""

import pytest


def test_effects_load_from_every_sheet(cli, cases):
    assert "kept 2 of 2" in cli("load", "effects", cases / "sheets-effects/effects.xlsx").stderr


@pytest.mark.parametrize(
    ("command", "content"),
    [
        (["effects"], "drug,lab,effect,se,é\nmetformin,glucose,-10,1,é\n"),
        (["controls"], "drug,lab,direction,é\nmetformin,glucose,-1,é\n"),
        (["indications", "--column", "drug=é"], "é,disease\nbetahistine,Ménière\n"),
        (["similarity", "--of", "diseases"], "a,b,similarity\nMénière,vertigo,0.5\n"),
        (["terms"], "disease,name\nMénière,hydrops\n"),
        (["diseases"], "disease,name\nMénière,hydrops\n"),
    ],
)
def test_table_loader_accepts_encoding(cli, tmp_path, command, content):
    (path := tmp_path / "table.csv").write_bytes(content.encode("cp1252"))
    assert "--encoding" in cli.assert_fails("load", *command, path)
    cli("load", *command, path, "--encoding", "cp1252")
