"""Look up a drug or disease, by a name that a user entered, among those that have results."""

from typing import Literal

from pyrepurpose.core.errors import UserError, find_nearest_names
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.warehouse.sql import Connection, Sql, bind_parameters, fetch_column, has_rows

_MAX_SUGGESTION_COUNT = 5
_SOURCE_NAME_QUERY = r"""
    SELECT DISTINCT $column FROM $table
    WHERE lower(trim(regexp_replace(name, '\s+', ' ', 'g'))) = $name"""


def find_key(
    connection: Connection, entity: Literal["drug", "disease"], name: str, *tables: str
) -> str:
    """Return the key for `name`, which is a key or a known synonym.

    Raises:
        UserError: If the column `entity` of `tables` has no such key, or several. The message
            lists the nearest keys.
    """
    normalized_name = normalize_unknown_name(name)
    column = Sql(entity)
    relation = "$table WHERE $column = $key"
    for table in tables:
        if has_rows(connection, relation, table=Sql(table), column=column, key=normalized_name):
            return normalized_name
    query = " UNION ".join(
        bind_parameters("SELECT DISTINCT $column FROM $table", column=column, table=Sql(table))
        for table in tables
    )
    result_keys = sorted(fetch_column(connection, query))
    candidate_keys = _resolve_name(connection, entity, normalized_name)
    product_keys = [key for key in candidate_keys if "/" in key] or candidate_keys
    if len(product_keys) == 1 and product_keys[0] in result_keys:
        return product_keys[0]
    matches = [key for key in candidate_keys if key in result_keys]
    ingredient_keys = {key.partition(" (")[0] for key in candidate_keys}  # without local sites
    if len(ingredient_keys) == 1 and ingredient_keys <= set(matches):
        return ingredient_keys.pop()
    if matches:
        raise UserError(
            f"'{name}' stands for {' and '.join(product_keys)}. There are results for: "
            f"{'; '.join(matches)}. Name one of them."
        )
    key = product_keys[0] if len(product_keys) == 1 else normalized_name
    key_note = f" ({key})" if key != normalized_name else ""
    raise UserError(
        f"There are no results for the {entity} '{name}'{key_note} in {tables[0]}. "
        f"Nearest names: {'; '.join(_suggest_keys(key, result_keys))}."
    )


def _resolve_name(connection: Connection, entity: str, name: str) -> list[str]:
    """Return the keys recorded for the normalized `name`, or else those of the drug resolver."""
    table = Sql(f"vocab.{entity}_name")
    keys = fetch_column(connection, _SOURCE_NAME_QUERY, column=Sql(entity), table=table, name=name)
    if keys or entity == "disease":
        return sorted(keys)
    from pyrepurpose.terminology.drugs import DrugResolver

    match = DrugResolver(connection).resolve_name(name)
    return [] if match.is_unknown else sorted({*match.drugs, match.key})


def _suggest_keys(name: str, keys: list[str]) -> list[str]:
    """Return the `keys` that contain `name` or its spelling correction, then similar ones."""
    words = {word for key in keys for word in key.split()}
    substrings = [name, *find_nearest_names(name, words, 1, min_similarity=0.8)]
    containing_keys = sorted((key for key in keys if any(s in key for s in substrings)), key=len)
    similar_keys = find_nearest_names(name, keys, _MAX_SUGGESTION_COUNT)
    return [*dict.fromkeys(containing_keys + similar_keys or keys)][:_MAX_SUGGESTION_COUNT]
