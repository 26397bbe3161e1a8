import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge import similarity_cells
from pyrepurpose.ingest.knowledge.similarity_file import read_similarities
from pyrepurpose.warehouse.similarities import MAX_LABELS

MATRIX = ",x,y,z / x,1,0.5,0 / y,0.5,1,0.25 / z,0,0.25,1"
EXPECTED = [[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]]


def to_frame(file):
    names = [label.lower() for label in file.labels]
    return pd.DataFrame(file.matrix, names, names).sort_index().sort_index(axis=1)


@pytest.mark.parametrize(
    "content",
    [
        MATRIX,
        "x,y,z / x,1,0.5,0 / y,0.5,1,0.25 / z,0,0.25,1",  # as R writes it
        "drug,z,X,y / x,0,1,0.5 / y,0.25,0.5,1 / z,1,0,0.25",
        ";x;y;z / x;1;0,5;0 / y;0,5;1;0,25 / z;0;0,25;1",
        ",x,y,z / x,,0.5,0 / y,,,0.25 / z,,,",  # one triangle
        ",x,y,z,w / x,1,0.5,0,NA / y,0.5,1,0.25,NA / z,0,0.25,1,NA / w,NA,NA,NA,NA",
        "a,b,similarity / x,y,0.5 / z,Y,0.25 / x,y,0.5 / w,x,",
        "Our export /  / Score,Drug 1,Drug 2 / 0.5,x,y / 0.25,y,z / (2 rows)",
        ",x,y,z, / x,1,0.5,0, / y,0.5,1,0.25, / z,0,0.25,1,",
        "left,right,overlap / x,y,0.5 / y,z,0.25",
        "x,y,0.5 / y,z,0.25",
        'a, b, similarity / "x", "y", 0.5 / "y", "z", 0.25',
    ],
)
def test_read_similarities_accepts_every_layout(write_text_file, content):
    assert to_frame(read_similarities(write_text_file(content))).to_numpy().tolist() == EXPECTED


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=5)
@given(st.integers(2, 6), st.integers(0, 1000))
def test_read_similarities_round_trips_pandas_exports(tmp_path, size, seed):
    values = np.random.default_rng(seed).random((size, size))
    names = [f"item {index}" for index in range(size)]
    wide = pd.DataFrame((values + values.T) / 2, names, names)
    long = wide.stack().rename_axis(["a", "b"]).reset_index(name="similarity")
    wide.to_csv(tmp_path / "wide.csv.gz")
    wide.to_parquet(tmp_path / "wide.parquet")
    wide.to_excel(tmp_path / "wide.xlsx")
    long.to_csv(tmp_path / "long.csv")
    long.to_parquet(tmp_path / "long.parquet")
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(to_frame(read_similarities(path)), wide, atol=1e-12, rtol=0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",x,y,z / x,1,0.5,0 / y,0.5,1,0", "not a square matrix.*2 rows and 3 columns.*'z'"),
        (",x,y / x,1,0.5 / w,0.5,1", "same labels on both sides"),
        (",x,y / x,1,0.5 / y,0.2,1", "not symmetric: 'x' to 'y' is 0.5, and the reverse is 0.2"),
        ("a,b,similarity / x,y,0.5 / y,x,0.2", "not symmetric"),
        (",x,y / x,1,50 / y,50,1", "'x' and 'y' is 50, outside the range"),
        ("a,b,similarity / x,y,-0.2", "-0.2, outside the range"),
        ("a,b,similarity / x,y,inf", "outside the range"),
        (",x,X / x,1,0.5 / X,0.5,1", "'X' is a duplicate label, on columns 1 and 2"),
        (",x,y / x,1,0.5 / x,0.5,1", "'x' is a duplicate label, on rows 1 and 2"),
        ("a,b,similarity / x,y,0.5 / x,y,0.7", "duplicate pair, with 0.5 and 0.7"),
        ("a,b,similarity / x,y,0.5 / ,y,0.7", "line 3: a label is missing"),
        (",x,y / x,1,high / y,0.5,1", "line 2, column y: 'high' is not a number"),
        (",x,y / x,0,0.5 / y,0.5,0", "like a distance matrix"),
        ("a,b,distance / x,y,0.5", "seems to hold distances"),
        ("1,0.5,0.1,0 / 0.5,1,0,0 / 0.1,0,1,0 / 0,0,0,1", "Add the labels"),
        ("a,b,similarity", "fewer than two labels"),
    ],
)
def test_read_similarities_rejects_invalid_file(write_text_file, content, message):
    with pytest.raises(UserError, match=message):
        read_similarities(write_text_file(content))


def test_read_similarities_averages_rounding_and_requested_asymmetry(write_text_file):
    rounded = read_similarities(write_text_file(",x,y / x,1.0000001,0.33 / y,0.34,1"))
    assert rounded.matrix == pytest.approx(np.array([[1, 0.335], [0.335, 1]]), abs=1e-12)
    assert (
        read_similarities(write_text_file(",x,y / x,1,0.5 / y,0.25,1"), average=True).matrix[1, 0]
        == 0.375
    )


def test_read_similarities_enforces_size_limits(write_text_file, monkeypatch):
    header = ",".join(["", *map("c{}".format, range(MAX_LABELS + 1))])
    rows = " / ".join(f"c{index},d{index},0.5" for index in range(MAX_LABELS // 2 + 1))
    for content in (header, f"a,b,similarity / {rows}"):
        with pytest.raises(UserError, match="over the limit of 10,000"):
            read_similarities(write_text_file(content))
    monkeypatch.setattr(similarity_cells, "MAX_ROWS", 1)
    with pytest.raises(UserError, match="over the limit of 1 rows"):
        read_similarities(write_text_file("a,b,similarity / x,y,1 / y,x,1"))
