"""Every file variant gives the same cells by the row path, the bulk path and `read_table`."""

import bz2
import gzip
import lzma
import os
import random
import re
from collections import Counter
from compression import zstd
from datetime import datetime

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers import text, views
from pyrepurpose.readers.cell_parsing import ParseOptions
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import find_layout
from pyrepurpose.readers.table import read_table
from pyrepurpose.warehouse.sql import fetch_rows

COLUMNS = [
    ColumnSpec("id"),
    ColumnSpec("day", kind="time"),
    ColumnSpec("value", kind="number"),
    ColumnSpec("unit"),
]
CLEAN = "id,day,value,unit\n007,2020-01-13,1.25,µg\n98765432109876543210,2020-02-01,1234,g\n"
EXPECTED = [
    ("007", datetime(2020, 1, 13), 1.25, "µg"),
    ("98765432109876543210", datetime(2020, 2, 1), 1234, "g"),
]
GERMAN = CLEAN.replace(",", ";").replace("1.25", "1,25")
ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "25"))
VARIANTS = {
    "clean": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "decimal comma": GERMAN.encode(),
    "thousands point": GERMAN.replace("1234", "1.234").encode(),
    "thousands comma": CLEAN.replace("1234", '"1,234"').encode(),
    "thousands space": CLEAN.replace("1234", "1\xa0234").encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "title and footer": f"Report, spring\n\n{CLEAN}\n(2 rows affected)\n".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n").encode(),
    "header case": CLEAN.replace("id,day", " ID,Day ").encode(),
    "padded": CLEAN.replace(",", " , ").encode(),
    "padded German": GERMAN.replace("1234", "1.234").replace(";", "\t;").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "Zstandard": zstd.compress(CLEAN.encode()),
    "day first": re.sub(r"(\d{4})-(..)-(..)", r"\3.\2.\1", CLEAN).encode(),
    "month first": re.sub(r"20(\d\d)-0(.)-(..)", r"\2/\3/\1 12:00 AM", CLEAN).encode(),
    "named months": CLEAN.replace("2020-01-13", "13JAN2020").encode(),
}


@pytest.fixture(scope="module")
def scan_content(tmp_path_factory):
    """Return a function that reads bytes through `ViewBuilder`; by the bulk path if `bulk`."""
    directory = tmp_path_factory.mktemp("scan")
    connection = duckdb.connect(config={"temp_directory": str(directory / "spill"), "threads": 1})

    def read(content, bulk=False, encoding="utf-8", **options):
        path, skipped = directory / "file.csv", Counter()
        path.write_bytes(content)
        with pytest.MonkeyPatch.context() as patch, connection.cursor() as cursor:
            patch.setattr(views, "MIN_BULK_BYTES", 0 if bulk else 10**9)
            builder = views.ViewBuilder(cursor, ParseOptions(**options))
            query = builder.read_file(
                find_layout(path, COLUMNS, encoding=encoding), COLUMNS, skipped
            )
            return fetch_rows(
                cursor, "SELECT id, day, value, unit FROM ($query) ORDER BY ALL", query=query
            )

    yield read
    connection.close()


@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variants_give_equal_rows(variant, scan_content, tmp_path):
    assert scan_content(VARIANTS[variant]) == scan_content(VARIANTS[variant], bulk=True) == EXPECTED
    (tmp_path / "file.csv").write_bytes(VARIANTS[variant])
    table = read_table(tmp_path / "file.csv", COLUMNS)
    assert table.get_texts("id") == [row[0] for row in EXPECTED]
    assert table.get_texts("unit") == ["µg", "g"]
    assert table.parse_numbers("value").tolist() == [1.25, 1234]


def test_ambiguous_dates_and_numbers_require_option(scan_content):
    content = b"id;day;value;unit\n1;01/02/2020;1.234;g\n"
    with pytest.raises(UserError, match="--dates day-first or --dates month-first"):
        scan_content(content)
    with pytest.raises(UserError, match="--decimal point or --decimal comma"):
        scan_content(content, dates="day-first")
    assert scan_content(content, dates="day-first", decimal="comma")[0][1:3] == (
        datetime(2020, 2, 1),
        1234,
    )
    assert scan_content(content, dates="month-first", decimal="point")[0][1:3] == (
        datetime(2020, 1, 2),
        1.234,
    )


def test_parse_numbers_accepts_unicode_minus(tmp_path):
    (tmp_path / "file.csv").write_text("a,b\nx,\N{MINUS SIGN}38.25\n", encoding="utf-8")
    assert read_table(tmp_path / "file.csv").parse_numbers(1).tolist() == [-38.25]


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.booleans())
def test_parse_numbers_accepts_thousands_separators(tmp_path_factory, cents, is_german):
    cells = [f"{number / 100:,.2f}" for number in cents]
    cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if is_german else cells
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("name;value\n" + "".join(f"x;{cell}\n" for cell in cells))
    np.testing.assert_allclose(read_table(path).parse_numbers(1), np.array(cents) / 100)


def test_scan_enforces_size_limits(scan_content, monkeypatch):
    with pytest.raises(UserError, match="line 2: longer than the limit"):
        scan_content(b"id,day,value,unit\n" + b"x" * text.MAX_LINE_CHARACTERS)
    monkeypatch.setattr(text, "UNCHECKED_EXPANSION_BYTES", 10**6)
    for bulk in (False, True):
        with pytest.raises(UserError, match="unpacks to more than"):
            scan_content(gzip.compress(CLEAN.encode() + b"1,2020-01-01,1,g\n" * 10**6), bulk)
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(UserError, match="over the limit"):
        scan_content(CLEAN.encode())


def test_scan_keeps_intact_rows_of_damaged_file(scan_content, tmp_path):
    """Each reader rejects the file, or returns every intact row unchanged."""
    pieces = [b'"', b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b" ", b"#", b"e9", b"'", b""]
    rng, read_count = random.Random(0), 0
    for _ in range(ROUND_COUNT):
        lines = [f"p{n:02},2020-01-{n + 1:02},{n}.5,g".encode() for n in range(20)]
        damaged = rng.sample(range(20), rng.randint(1, 3))
        for n in damaged:
            offset = rng.choice([0, len(lines[n]), rng.randrange(len(lines[n]))])
            lines[n] = (
                lines[n][:offset] + rng.choice(pieces) + lines[n][offset + rng.randrange(3) :]
            )
        content = b"\n".join([b"id,day,value,unit", *lines, b""])
        intact_rows = {(f"p{n:02}", n + 0.5) for n in range(20) if n not in damaged}
        (tmp_path / "file.csv").write_bytes(content)
        for reader in ("rows", "bulk", "table"):
            try:
                if reader == "table":
                    table = read_table(tmp_path / "file.csv", COLUMNS)
                    values = table.parse_numbers("value", strict=False)
                    rows = set(zip(table.get_texts("id"), values, strict=True))
                else:
                    rows = {(row[0], row[2]) for row in scan_content(content, reader == "bulk")}
            except UserError:
                continue
            assert intact_rows <= rows, (reader, content)
            read_count += 1
    assert read_count > ROUND_COUNT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["µg", "Ménière", "Crohn\u2019s", "\xa0"])
def test_read_lines_decodes_across_chunk_boundaries(encoding, word, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK_BYTES", 64)
    for prefix_length in range(56, 132):
        content = "a" * prefix_length + word + ",b\n" * 60
        (tmp_path / "file.csv").write_bytes(content.encode(encoding))
        assert "".join(text.read_lines(tmp_path / "file.csv", encoding)) == content


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("bulk", [False, True])
def test_other_encoding_requires_option(scan_content, encoding, bulk):
    with pytest.raises(UserError, match="--encoding"):
        scan_content(CLEAN.encode(encoding), bulk)
    assert scan_content(CLEAN.encode(encoding), bulk, encoding) == EXPECTED


@pytest.mark.parametrize("row_count", [0, 450, 3000])
@pytest.mark.parametrize("bulk", [False, True])
def test_undecodable_byte_is_reported_by_line(scan_content, row_count, bulk):
    content = (CLEAN + "1,2020-01-01,1,µg\n" * row_count).encode() + b"PRIVATE,2020-01-01,1,\xb5g\n"
    with pytest.raises(UserError, match=f"line {row_count + 4}: not valid utf-8") as error:
        scan_content(content, bulk)
    assert "PRIVATE" not in str(error.value)


@pytest.mark.parametrize("module", [bz2, lzma, zstd])
def test_compressed_file_is_validated(scan_content, monkeypatch, module):
    with pytest.raises(UserError, match="damaged or cut-off"):
        scan_content(module.compress(CLEAN.encode())[:-9])
    monkeypatch.setattr(text, "UNCHECKED_EXPANSION_BYTES", 10**5)
    with pytest.raises(UserError, match="unpacks to more than"):
        scan_content(module.compress(CLEAN.encode() + b" " * 10**6))
