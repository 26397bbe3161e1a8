"""One cohort's effects are pooled once."""

import duckdb
import numpy as np
import pandas as pd
import pytest

PAIR_COUNT = 200


def simulate_site(seed, pair_count=PAIR_COUNT):
    """Return null effects, for which independent sites agree most closely."""
    generator = np.random.default_rng(seed)
    std_error = generator.uniform(1, 3, pair_count)
    drugs = [
        f"compound {chr(97 + index // 26)}{chr(97 + index % 26)}q" for index in range(pair_count)
    ]
    effect = generator.normal(0, std_error)
    return pd.DataFrame({"drug": drugs, "lab": "ldl", "effect": effect, "std_error": std_error})


def add_patients(site):
    """Return the estimates after the cohort has grown by a tenth."""
    noise = np.random.default_rng(9).normal(0, site.std_error * 0.1**-0.5)
    return site.assign(
        effect=(site.effect + 0.1 * noise) / 1.1, std_error=site.std_error / 1.1**0.5
    )


def write_publication(path, seed, first_load_time):
    """Write the tables of a publication that identify it, as a DuckDB file or a directory."""
    runs = {"command": ["load rxnorm", "load ehr"], "started_at": ["2026-01-01", first_load_time]}
    tables = {
        "results.drug_effect": simulate_site(seed, 2),
        "meta.run": pd.DataFrame(runs).astype({"started_at": "datetime64[us]"}),
    }
    for name, frame in tables.items():
        if path.suffix == ".duckdb":
            with duckdb.connect(path) as connection:
                connection.execute(f"CREATE SCHEMA {name.split('.')[0]}")
                connection.from_df(frame).create(name)
        else:
            path.mkdir(exist_ok=True)
            frame.to_csv(path / f"{name}.csv", index=False)
    return path


@pytest.fixture(scope="module")
def loaded_cli(create_cli, tmp_path_factory):
    path, cli = tmp_path_factory.mktemp("site") / "north.csv", create_cli()
    simulate_site(0).to_csv(path, index=False)
    cli("load", "effects", path)
    return cli


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda site: site[::-1], id="reordered"),
        pytest.param(lambda site: site[:5], id="subset"),
        pytest.param(lambda site: site.round(1), id="rounded"),
        pytest.param(lambda site: site.assign(site="south"), id="relabeled"),
        pytest.param(lambda site: site.drop(columns="std_error"), id="without errors"),
        pytest.param(add_patients, id="later"),
    ],
)
def test_duplicate_under_second_name_is_rejected(loaded_cli, tmp_path, transform):
    transform(simulate_site(0)).to_parquet(tmp_path / "copy.parquet")
    message = loaded_cli.assert_fails(
        "load", "effects", tmp_path / "copy.parquet", "--name", "again"
    )
    assert "duplicates the site 'north' of the load 'default'" in message


def test_independent_sites_and_reload_are_accepted(loaded_cli, copy_database, tmp_path):
    cli = copy_database(loaded_cli)
    for seed in range(12):
        simulate_site(seed, 30 + 15 * seed).to_csv(tmp_path / f"{seed}.csv", index=False)
    cli("load", "effects", *tmp_path.glob("*.csv"))
    assert cli.fetch_rows("SELECT count(DISTINCT site) FROM model.site_effect") == [(12,)]


def test_duplicate_within_one_load_is_rejected(loaded_cli, write_lines):
    lines = "site,drug,lab,effect,se", "x,a,ldl,1,2"
    first, second = write_lines(*lines), write_lines(*lines, name="copy.csv")
    assert "estimates are identical" in loaded_cli.assert_fails("load", "effects", first, second)
    assert "given 2 times" in loaded_cli.assert_fails("load", "effects", first, first)


def test_later_publication_of_one_database_is_rejected(cli, tmp_path):
    first = write_publication(tmp_path / "first.duckdb", 1, "2026-02-03 04:05:06.789")
    later = write_publication(tmp_path / "later", 2, "2026-02-03 04:05:06.789")
    other = write_publication(tmp_path / "other", 3, "2026-02-03 04:05:07.123")
    cli("load", "effects", first, other)
    assert "one database published both" in cli.assert_fails(
        "load", "effects", later, "--name", "b"
    )
    cli("load", "effects", later)
