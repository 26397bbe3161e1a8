import os
import stat

import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.destination import open_output_path
from pyrepurpose.warehouse.connection import open_read_only


@pytest.fixture(scope="module")
def loaded_cli(create_cli):
    cli = create_cli()
    source = cli.path.with_name("indications.csv")
    source.write_text("drug,disease\naspirin,gout\n")
    cli("load", "indications", source)
    return cli


def is_test_output(path):
    return path.read_text().startswith("output")


def write_output(cli, path, text="output", *, is_earlier_output=is_test_output):
    with (
        open_read_only(cli.path) as connection,
        open_output_path(connection, path, is_earlier_output) as temp_path,
    ):
        temp_path.write_text(text)


@pytest.mark.parametrize("create_link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("name", "reason"),
    [("repurpose.duckdb", "is the database"), ("indications.csv", "is a loaded input")],
)
def test_output_path_rejects_database_and_inputs(loaded_cli, tmp_path, name, reason, create_link):
    path = protected_path = loaded_cli.path.with_name(name)
    original_bytes = protected_path.read_bytes()
    if create_link:
        create_link(protected_path, path := tmp_path / "out")
    with pytest.raises(UserError, match=reason):
        write_output(loaded_cli, path, is_earlier_output=lambda _: True)
    assert protected_path.read_bytes() == original_bytes


def test_output_path_rejects_invalid_destinations(loaded_cli, tmp_path):
    (tmp_path / "user_file.txt").write_text("user content")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    os.mkfifo(tmp_path / "pipe")
    for path, reason in [
        (tmp_path / "user_file.txt", "not this command's earlier output"),
        (tmp_path / "absent" / "out", "directory that does not exist"),
        (tmp_path / "loop", "link"),
        (tmp_path / "pipe", "not a regular file"),
        (tmp_path, "not a regular file"),
        (loaded_cli.path.parent, "contains the database"),
        (loaded_cli.path.with_name("repurpose.duckdb.wal"), "name that the database needs"),
    ]:
        with pytest.raises((UserError, OSError), match=reason):
            write_output(loaded_cli, path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loop", "pipe", "user_file.txt"]
    assert (tmp_path / "user_file.txt").read_text() == "user content"


def test_replacement_preserves_mode_and_symlink(loaded_cli, tmp_path):
    path, link = tmp_path / "out", tmp_path / "latest"
    write_output(loaded_cli, path)
    path.chmod(0o640)
    link.symlink_to(path)
    write_output(loaded_cli, link, "output, again")
    assert link.is_symlink()
    assert path.read_text() == "output, again"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_interrupted_write_preserves_earlier_output(loaded_cli, tmp_path):
    write_output(loaded_cli, path := tmp_path / "out")
    with (
        pytest.raises(KeyboardInterrupt),
        open_read_only(loaded_cli.path) as connection,
        open_output_path(connection, path, lambda _: True) as temp_path,
    ):
        temp_path.write_text("partial")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "output"
