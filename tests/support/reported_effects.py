import pytest


@pytest.fixture
def write_lines(tmp_path):
    """A function that writes its arguments as the lines of a file, and returns the path."""

    def write_file(*lines, name="effects.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    return write_file
