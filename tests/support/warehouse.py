import shutil

import pytest

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.records import write_records


@pytest.fixture(scope="session")
def export_directories(tmp_path_factory):
    """Two exports that give different results."""
    directories = [tmp_path_factory.mktemp("export") for _ in range(2)]
    for seed, directory in enumerate(directories):
        write_records(
            directory, create_simulation_config(8, ["ldl", "sodium"], seed=seed), 500, seed=seed
        )
    return directories


@pytest.fixture(scope="session")
def refreshed_template(create_cli, export_directories):
    cli = create_cli()
    cli("load", "ehr", export_directories[0])
    cli("refresh")
    return cli


@pytest.fixture
def refreshed_cli(cli, refreshed_template):
    """A database with the first export loaded and refreshed."""
    shutil.copy2(refreshed_template.path, cli.path)
    return cli
