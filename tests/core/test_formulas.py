import duckdb
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.core.formulas import escape_formula, escape_formula_sql
from pyrepurpose.warehouse.sql import Sql, fetch_column


@given(st.lists(st.text("=+-@ \t\r\n\x00\x1b\x9b'\\1a", max_size=4), min_size=20))
def test_escape_formula_matches_sql_and_leaves_no_formula(texts):
    query = "SELECT $expression FROM (SELECT unnest($texts) AS text)"
    with duckdb.connect() as connection:
        cells = fetch_column(
            connection, query, expression=Sql(escape_formula_sql("text")), texts=texts
        )
    assert cells == [*map(escape_formula, texts)]
    for text in texts:
        printable_text = "".join(
            character if character.isprintable() else " " for character in text
        )
        assert escape_formula(text) in (printable_text, f"'{printable_text}")
        assert not escape_formula(text).lstrip().startswith(tuple("=+-@"))
