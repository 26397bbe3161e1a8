import json
import subprocess
import sys

import duckdb
import pytest

from pyrepurpose.simulation.knowledge import write_knowledge

STALE_QUERY = "SELECT is_stale FROM meta.freshness WHERE table_name = 'results.drug_effect'"


def get_planned_stages(cli, *options):
    plan = cli("refresh", "--dry-run", "--format", "json", *options).json
    return {row["stage"]: row["reason"] for row in plan if row["action"] == "compute"}


def test_idle_refresh_does_not_write_file(refreshed_cli):
    before = refreshed_cli.path.stat()
    assert "Nothing to recompute" in refreshed_cli("refresh").stderr
    assert (refreshed_cli.path.stat().st_ino, refreshed_cli.path.stat().st_mtime_ns) == (
        before.st_ino,
        before.st_mtime_ns,
    )


def test_identical_reload_keeps_results_current(refreshed_cli, export_directories):
    refreshed_cli("load", "ehr", export_directories[0])
    assert get_planned_stages(refreshed_cli) == {}


def test_new_records_make_results_stale_until_refresh(refreshed_cli, export_directories):
    drug = refreshed_cli.fetch_rows("FROM results.drug_use")[0][0]
    refreshed_cli("load", "ehr", export_directories[1])
    assert refreshed_cli.fetch_rows(STALE_QUERY) == [(True,)]
    assert "stale" in refreshed_cli("effects", drug).stderr
    states = {
        row["stage"]: row for row in refreshed_cli("status", "--format", "json").json["stages"]
    }
    assert states["drug effects"]["state"] == "stale"
    assert "ehr.lab_result" in states["drug effects"]["reason"]
    refreshed_cli("refresh")
    assert refreshed_cli.fetch_rows(STALE_QUERY) == [(False,)]


def test_changed_terms_make_results_stale_until_reload(refreshed_cli, export_directories, tmp_path):
    synonyms = tmp_path / "synonyms.csv"
    synonyms.write_text("name,drug\nWard mix 7,furosemide\n")
    refreshed_cli("load", "terms", synonyms)
    assert "`load ehr` must be run again" in refreshed_cli("refresh").stderr
    assert refreshed_cli.fetch_rows(STALE_QUERY) == [(True,)]
    instruction = "Run `pyrepurpose load ehr`, then `pyrepurpose refresh`"
    assert instruction in refreshed_cli.assert_fails("publish", tmp_path / "out.duckdb")
    assert (
        instruction
        in refreshed_cli("effects", refreshed_cli.fetch_rows("FROM results.drug_use")[0][0]).stderr
    )
    assert get_planned_stages(refreshed_cli) == {}  # only a reload makes them current
    refreshed_cli("load", "ehr", export_directories[0])
    refreshed_cli("refresh")
    assert refreshed_cli.fetch_rows(STALE_QUERY) == [(False,)]


def test_changed_terms_make_loaded_effects_stale(cli, tmp_path):
    effects, synonyms = tmp_path / "effects.csv", tmp_path / "synonyms.csv"
    effects.write_text("drug,lab,effect\nWard mix 7,glucose,-5\nmetformin,glucose,-9\n")
    synonyms.write_text("name,drug\nWard mix 7,furosemide\n")
    cli("load", "effects", effects)
    cli("load", "terms", synonyms)
    cli("refresh")
    assert cli.fetch_rows(STALE_QUERY) == [(True,)]
    cli("load", "effects", effects)
    cli("refresh")
    assert cli.fetch_rows(STALE_QUERY) == [(False,)]
    assert ("furosemide",) in cli.fetch_rows("SELECT drug FROM results.drug_effect")


def test_refresh_runs_only_downstream_stages(refreshed_cli, tmp_path):
    knowledge = write_knowledge(tmp_path, list("abcdefghijkl"), list("mnopqrstuvwx"))
    refreshed_cli("load", "indications", knowledge.indications)
    refreshed_cli("refresh")
    stages_run = refreshed_cli.fetch_rows(
        "SELECT stage FROM meta.stage_run JOIN meta.current_run USING (run_id)"
    )
    assert ("known indications",) in stages_run
    assert ("drug effects",) not in stages_run


def test_planner_tracks_settings_read_by_views(refreshed_cli):
    planned = get_planned_stages(refreshed_cli, "--set", "era_gap_days=5")
    assert planned["drug effects"] == "setting era_gap_days changed"
    assert get_planned_stages(refreshed_cli) == {}  # a dry run stores nothing


def test_planner_detects_changed_view_and_edited_table(refreshed_cli):
    with duckdb.connect(refreshed_cli.path) as connection:
        connection.execute(
            "UPDATE meta.view_input SET input = 'x' WHERE view_name = 'model.draw' AND kind = 'sql'"
        )
        connection.execute("UPDATE ehr.lab_result SET value = value + 1 WHERE rowid = 3")
    assert (
        get_planned_stages(refreshed_cli)["drug effects"]
        == "ehr.lab_result, the SQL of model.draw changed"
    )


def test_run_records_settings_and_input_hashes(refreshed_cli):
    refreshed_cli("refresh", "--set", "seed=7", "--set", "era_gap_days=14")
    refreshed_cli("refresh", "--set", "seed=default", "--set", "lag_days=3")
    seed, settings, hashes = refreshed_cli.fetch_rows(
        "SELECT seed, settings, input_hashes FROM meta.run ORDER BY run_id"
    )[-1]
    assert (seed, json.loads(settings)["era_gap_days"]) == (0, 14)
    assert sorted(map(len, json.loads(hashes).values())) == [64] * 3


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("era_gap=3", "Nearest: era_gap_days"),
        ("era_gap_days=nan", "a number from 0 to 3650"),
        ("lasso_folds=2.5", "an integer"),
        ("adjacent_differences=maybe", "one of off, on"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_refresh_rejects_invalid_setting(refreshed_cli, assignment, cause):
    assert cause in refreshed_cli.assert_fails("refresh", "--set", assignment)


@pytest.mark.parametrize("command", ["--help", "status", "refresh"])
def test_quick_commands_import_no_numerical_library(refreshed_cli, command):
    arguments = [sys.executable, "-X", "importtime", "cli.py", "--db", refreshed_cli.path, command]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not [
        name
        for name in ("numpy", "pandas", "sqlglot")
        if f"| {name}\n" in imports.replace("  ", "")
    ]


def test_changed_drug_vocabulary_makes_results_stale(cli, cases):
    records, vocabulary = (cases / "rxnorm-stale" / name for name in ("records", "vocabulary"))
    cli("load", "ehr", records, "--name", "site")
    cli("refresh")
    assert "`load ehr --name site` must be run again" in cli("load", "rxnorm", vocabulary).stderr
    assert cli.fetch_rows(STALE_QUERY) == [(True,)]
    cli("load", "ehr", records, "--name", "site")
    cli("refresh")
    assert cli.fetch_rows("SELECT drug FROM results.drug_use") == [("spironolactone",)]
    assert "Replaced the earlier rxnorm load" in cli("load", "rxnorm", vocabulary).stderr
    assert cli.fetch_rows(STALE_QUERY) == [(False,)]  # the vocabulary is identical
    cli("unload", "rxnorm")
    assert cli.fetch_rows(STALE_QUERY) == [(True,)]
