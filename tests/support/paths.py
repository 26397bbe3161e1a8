"""Directories that tests read."""

from pathlib import Path

import pytest

ROOT_DIRECTORY = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of public data, which is not part of the repository."""
    directory = ROOT_DIRECTORY.parent / "shared"
    if not directory.is_dir():
        pytest.skip("needs the public data in ../shared")
    return directory


@pytest.fixture(scope="session")
def cases():
    """The directory of generated regression inputs, one subdirectory per case."""
    return ROOT_DIRECTORY / "tests" / "support" / "cases"
