"""A damaged file either loads or raises `UserError`. FUZZ_ROUNDS sets the number of mutations."""

import contextlib
import gzip
import os
import random
import shutil

import duckdb
import openpyxl
import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.ingest.ehr.load import load_records
from pyrepurpose.pipeline.loads import start_load
from pyrepurpose.readers.table import read_table
from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.exports import FORMATS, write_exports

ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "2"))
PIECES = [
    *(b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"\t", b"'", b"{", b"[]", b"null", b"-", b"e999"),
    *(b"9" * 30, b"NaN", b"infinity", b"/", b":", b"\\", b"\xe2\x80\xa8", b"99:99", b"<"),
]


def corrupt_bytes(rng, content):
    if content.startswith(b"\x1f\x8b") and rng.random() < 0.8:
        return gzip.compress(corrupt_bytes(rng, gzip.decompress(content)))
    for _ in range(rng.randint(1, 4)):
        offset = rng.randrange(len(content) + 1)
        draw = rng.random()
        if draw < 0.1:
            content = content[:offset]
        elif draw < 0.4:
            content = content[:offset] + rng.randbytes(1) + content[offset + 1 :]
        else:
            content = (
                content[:offset] + rng.choice(PIECES) + content[offset + rng.choice([0, 1, 4]) :]
            )
    return content


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    write_exports(
        directory, create_simulation_config(["metformin", "warfarin"], ["glucose"], biased=False), 6
    )
    return directory


@pytest.mark.parametrize("name", FORMATS)
def test_load_records_handles_damaged_export(name, cohort, cli, tmp_path, capsys):
    rng = random.Random(name)
    for number in range(ROUND_COUNT):
        directory = shutil.copytree(cohort / name, tmp_path / str(number))
        file = rng.choice(sorted(path for path in directory.rglob("*") if path.is_file()))
        file.write_bytes(corrupt_bytes(rng, file.read_bytes()))
        try:
            with start_load(cli.path, "ehr", limits=DEFAULT_LIMITS) as load:
                load_records(load, directory)
        except UserError as error:
            message = str(error)
        else:
            message = ""
            kept = "SELECT n_rows FROM meta.attrition WHERE (step, outcome) = ('labs', 'kept')"
            assert cli.fetch_rows(kept) in (
                [],
                cli.fetch_rows("SELECT count(*) FROM ehr.lab_result"),
            )
        assert "1000000" not in message + capsys.readouterr().err, file  # the prefix of all ids


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
def test_read_table_handles_damaged_file(suffix, tmp_path):
    path, rng = tmp_path / f"table.{suffix}", random.Random(suffix)
    if suffix == "xlsx":
        workbook = openpyxl.Workbook()
        for row in [("name", "value"), *((f"n{n}", n / 4) for n in range(9))]:
            workbook.active.append(row)
        workbook.save(path)
    else:
        query = "SELECT 'n' || range AS name, range / 4 AS value FROM range(9)"
        duckdb.connect().execute(f"COPY ({query}) TO '{path}'")
    assert read_table(path).parse_numbers(1).sum() == 9
    content = path.read_bytes()
    for _ in range(15 * ROUND_COUNT):
        path.write_bytes(corrupt_bytes(rng, content))
        with contextlib.suppress(UserError):
            table = read_table(path)
            assert len(table.parse_numbers(len(table.header) - 1, strict=False)) == len(table)
