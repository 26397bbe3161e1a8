import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.warehouse.sql import (
    Sql,
    bind_parameters,
    fetch_rows,
    fetch_scalar,
    quote_identifier,
)

VALUES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.text(),
    st.text(alphabet="'\"$-\\\0\n;a"),
    st.lists(st.text()),
)


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as connection:
        yield connection


@given(value=VALUES)
def test_bound_value_round_trips(connection, value):
    assert fetch_scalar(connection, "SELECT $value", value=value) == value


@given(text=st.text(alphabet="'\"$-\n;a"))
def test_bound_text_is_not_scanned_for_parameters(connection, text):
    subquery = bind_parameters("SELECT $text", text=text)
    rows = fetch_rows(connection, "SELECT ($subquery), $a", subquery=subquery, a=1)
    assert rows == [(text, 1)]


def test_bind_skips_literals_identifiers_and_comments():
    sql = """SELECT '$a', "$a", $a -- it's $a\n, $a"""
    assert bind_parameters(sql, a=1) == """SELECT '$a', "$a", 1 -- it's $a\n, 1"""


def test_negative_number_does_not_start_comment(connection):
    assert fetch_scalar(connection, "SELECT 1-$value", value=-2) == 3


def test_sql_fragment_is_inserted_verbatim(connection):
    column = quote_identifier('a"b')
    query = "SELECT $column FROM (SELECT $expression AS $column)"
    assert fetch_scalar(connection, query, column=column, expression=Sql("1 + 2")) == 3


def test_bind_rejects_missing_parameter_and_unknown_type():
    with pytest.raises(KeyError):
        bind_parameters("SELECT $a", b=1)
    with pytest.raises(TypeError):
        bind_parameters("SELECT $a", a=object())
