"""Build the page's JSON payload from the extract."""

import base64
import gzip
import json
from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pyrepurpose.outputs.publish.catalog import fetch_column_types
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    create_relation,
    join_sql,
    quote_identifier,
    read_sql_script,
    run_script,
)

type _Columns = dict[str, list[Any]]

_INITIAL_PAIR_LIMIT = 100_000
_MAX_REDUCTION_FACTOR = 50  # the pair limit stops shrinking at this fraction of its initial value
_MAX_PAYLOAD_BYTES = 14_500_000
_LOG_ODDS_PREFIXES = ("from_", "baseline")
# The page parses these tables when it loads.
_EAGER_QUERIES = {
    "publication": "FROM meta.publication",
    "tables": "FROM meta.published_table",
    "runs": "FROM meta.run ORDER BY run_id DESC LIMIT 20",
    "settings": "FROM meta.setting",
    "attrition": "FROM meta.attrition",
    "credits": "FROM knowledge.source",
    "labs": "FROM vocab.lab",
    "signs": "FROM results.disease_sign",
    "blocks": "FROM results.score_block",
    "bins": "FROM map_bin ORDER BY method, entity, position",
    "evaluation": "FROM results.evaluation WHERE disease IS NULL",
    "evidence": "FROM results.evidence_value",
    "roc": "FROM results.roc_point",
    "controls": "FROM results.control_summary ORDER BY ALL",
}
_EAGER_SCRIPTS = ("weights", "diseases", "sign_counts")
# These are partitioned by disease, test or method. The page decompresses a partition on demand.
_PARTITIONED_SCRIPTS = {
    "disease": ("candidates", "terms", "support"),
    "lab": ("effects", "courses"),
    "map": ("map_cells",),
}


def build_payload(connection: Connection) -> dict[str, Any]:
    """Return the page's data, with its lists truncated to fit `_MAX_PAYLOAD_BYTES`.

    Args:
        connection: On the extract, from `create_extract`.

    Returns:
        Under "tables", each table as lists by column name. Under "parts", each partition by
        `<partition type>/<key>`: such tables as JSON, gzip-compressed and base64-encoded.
    """
    run_script(connection, "report/create_map_bins")
    queries = _EAGER_QUERIES | {name: _read_query(name) for name in _EAGER_SCRIPTS}
    tables = {
        name: _fetch_rounded_table(connection, Sql(query)).to_pydict()
        for name, query in queries.items()
    }
    available_bytes = _MAX_PAYLOAD_BYTES - len(json.dumps(tables))
    pair_limit = _INITIAL_PAIR_LIMIT
    while True:
        partitions = _build_partitions(connection, pair_limit)
        is_at_minimum = pair_limit <= _INITIAL_PAIR_LIMIT // _MAX_REDUCTION_FACTOR
        if is_at_minimum or len(json.dumps(partitions)) <= available_bytes:
            return {"tables": tables, "parts": partitions}
        pair_limit = pair_limit * 2 // 3


def _read_query(table_name: str) -> Sql:
    return read_sql_script(f"report/select_{table_name}")


def _build_partitions(connection: Connection, pair_limit: int) -> dict[str, str]:
    """Return the compressed partitions, with about `pair_limit` drug-disease pairs in total."""
    run_script(connection, "report/create_listed_pairs", pair_limit=pair_limit)
    partitions: dict[str, dict[str, _Columns]] = defaultdict(dict)
    for partition_type, table_names in _PARTITIONED_SCRIPTS.items():
        for name in table_names:
            query = bind_parameters(_read_query(name), pair_limit=pair_limit)
            table = _fetch_rounded_table(connection, query)
            offset, rows = 0, table.drop_columns("partition_key")
            # The query is sorted by the key, and `value_counts` preserves the order of appearance.
            for group in pc.value_counts(table["partition_key"]).to_pylist():
                columns = rows.slice(offset, group["counts"]).to_pydict()
                partitions[f"{partition_type}/{group['values']}"][name] = columns
                offset += group["counts"]
    return {key: _compress_partition(tables) for key, tables in partitions.items()}


def _fetch_rounded_table(connection: Connection, query: Sql) -> pa.Table:
    """Run `query` at the page's precision: 4 significant digits, or 2 decimals for log-odds."""
    columns = []
    for name, data_type in fetch_column_types(connection, query).items():
        column = quote_identifier(name)
        expression: str = column
        if data_type == "DOUBLE":
            rounded = f"CAST(printf('%.4g', {column}) AS DOUBLE)"
            if name.startswith(_LOG_ODDS_PREFIXES):
                rounded = f"round({column}, 2)"
            expression = f"CASE WHEN isfinite({column}) THEN {rounded} END"
        elif data_type == "TIMESTAMP":
            expression = f"strftime({column}, '%Y-%m-%d %H:%M UTC')"
        columns.append(Sql(f"{expression} AS {column}"))
    sql = "SELECT $columns FROM ($query)"
    return create_relation(connection, sql, columns=join_sql(columns), query=query).to_arrow_table()


def _compress_partition(tables: dict[str, _Columns]) -> str:
    text = json.dumps(tables, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
