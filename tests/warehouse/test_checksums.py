import duckdb
import pytest

from pyrepurpose.warehouse.migrations import compute_checksum, list_migrations

RELEASED_CHECKSUMS = {
    1: "fbff69bfdb57c7be25ee15195fbdc7633b3c744b50c8548c9e2c931e8eb3f9b3",
    2: "08d992aaa15aa03dfd16af024e70e9f6c6ed95e71966ff88629ec18af28e83e4",
    3: "a65a740ec149a22204be76b10e24dad45ef42f20300be0d22b80f736dc34875d",
    4: "2abb940d921b71201177151abff2a11da79f19fa91ed6e88b27ec2e797a6eff7",
    5: "14e99f381d8e2d1df4c12c477a4bd7c66f5f20b6b44268bd2ce52eb1af1ca703",
    6: "ce79c19645bc02d008f0114fc41a6a0cf203d28d16a10077a13abe3702901638",
    7: "c179c2250ceb73a21202c521850785376675c8d6e3876c8b10b4e4eed200cb6b",
    8: "db67cfee2d68761954953dbf6c2820333fa3438e72b977f2e432b17444bfa93a",
    9: "644e8f24ac14e56f5db22f3b33e01046603c9558b0994e4aa12cb5b1d706bff7",
    10: "e43cf1b72f06e8a2649b56c544bc6ebdf5abeb649765f6ab739f99fdd0138d15",
}
STATEMENT = "CREATE TABLE t (a INTEGER DEFAULT 1, b VARCHAR DEFAULT 'x -- y');"


def test_released_migrations_are_unchanged():
    checksums = {n: compute_checksum(list_migrations()[n].read_text()) for n in RELEASED_CHECKSUMS}
    assert checksums == RELEASED_CHECKSUMS


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [
        ("1, ", "1, -- it's a comment; really\r\n    ", True),
        (" (", "/* note */(\n", True),
        (";", "; COMMENT ON TABLE t IS 'a; b';", True),
        ("INTEGER", "BIGINT", False),
        ("-- y", "-- z", False),
        ("x --", "x  --", False),
    ],
)
def test_checksum_ignores_only_comments_and_layout(old, new, is_equal):
    edited = STATEMENT.replace(old, new)
    assert (compute_checksum(edited) == compute_checksum(STATEMENT)) == is_equal


def test_checksum_mismatch_is_refused(refreshed_cli):
    with duckdb.connect(refreshed_cli.path) as connection:
        connection.execute("UPDATE meta.migration SET checksum = 'other' WHERE number = 4")
    for command in (["status"], ["unload", "ehr"]):
        assert "different checksum for migration 004_records" in refreshed_cli.assert_fails(
            *command
        )
