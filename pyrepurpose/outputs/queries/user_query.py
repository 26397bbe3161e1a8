"""`sql`: run a user's query without write access to the database or access to other files."""

from collections.abc import Callable

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.queries.result_set import ResultSet
from pyrepurpose.warehouse.sql import Connection, execute

_READ_ONLY_TYPES = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


def fetch_result_set(connection: Connection, sql: str) -> ResultSet:
    """Return the result of `sql` as Python rows."""
    return ResultSet.from_cursor(execute(connection, sql))


def run_user_query[Result](
    connection: Connection, sql: str, fetch_result: Callable[[Connection, str], Result]
) -> Result:
    """Return `fetch_result(connection, sql)` if `sql` is one read-only query."""
    execute(connection, "SET enable_external_access = false; SET lock_configuration = true")
    try:
        statements = connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type not in _READ_ONLY_TYPES:
            raise UserError(
                "`sql` runs one query that only reads: SELECT, DESCRIBE, SHOW, or a PIVOT "
                "that lists its values with IN."
            )
        return fetch_result(connection, sql)
    except duckdb.InvalidInputException:
        raise  # its message can quote a patient's value
    except (duckdb.ProgrammingError, duckdb.PermissionException, duckdb.NotSupportedError) as error:
        raise UserError(f"The query failed. {error}") from None
