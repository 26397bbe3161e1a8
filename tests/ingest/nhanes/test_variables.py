"""Reading the variables of one survey file."""

import random
from collections import Counter

import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.ingest.nhanes.files import read_header
from pyrepurpose.ingest.nhanes.variables import read_variables
from tests.support.nhanes import generate_cycle, write_tables

VARIABLES = {"LBXSAL", "LBDLDL", "DIQ010", "MCQ160E"}


@pytest.mark.parametrize("suffix", [".xpt", ".csv"])
def test_read_variables_reads_or_rejects_fuzzed_files(tmp_path, suffix):
    tables = generate_cycle("2015-2016", 30)
    paths = sorted(write_tables(tmp_path, tables, suffix).iterdir())
    originals = {path: path.read_bytes() for path in paths}
    rng, outcomes = random.Random(0), Counter()
    alphabet = range(256) if suffix == ".xpt" else b'0123456789.,;-e" \n\xff'
    for _ in range(80):
        path = rng.choice(paths)
        content = bytearray(originals[path])
        for _ in range(rng.randint(1, 4)):
            offset = rng.randrange(len(content))
            content[offset : offset + rng.choice([1, 1, 1, 0, 80])] = [rng.choice(alphabet)]
        path.write_bytes(content)
        drop_counts = Counter()
        try:
            frame = read_variables(read_header(path), VARIABLES, drop_counts, DEFAULT_LIMITS)
        except UserError as error:
            assert str(path) in str(error)
            outcomes["rejected"] += 1
        else:
            outcomes["read"] += 1
            if suffix == ".xpt" and len(content) == len(originals[path]):
                assert len(frame) + drop_counts.total() == len(tables[path.stem])
    assert min(outcomes["read"], outcomes["rejected"]) >= 10
