"""Specify the columns of a table, and find them in a header."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

_ABBREVIATIONS = {
    abbreviation: word
    for word, abbreviations in {
        "date": "dt dte",
        "datetime": "dttm dtm dts ts timestamp instant inst at",
        "time": "tm",
        "code": "cd",
        "name": "nm desc descr display",
        "number": "nbr no",
        "value": "val",
        "result": "rslt res",
        "patient": "pat pt",
        "medication": "med",
        "specimen": "spec",
        "collection": "coll collect collected",
        "supply": "sup supp suply sply supplied",
        "discontinued": "discon discont discontinue discontinuation",
        "dispense": "dispensed dispensing dspns",
        "start": "strt started",
        "stop": "stopped",
        "end": "ended",
        "status": "sts",
        "unit": "units",
    }.items()
    for abbreviation in abbreviations.split()
}
_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class ColumnSpec:
    """A column to find in a header. `name` takes precedence, then the earliest of `synonyms`.

    If `prefixes` is not None, a header cell also matches with its abbreviations expanded and with
    any of `prefixes` removed from its start.
    """

    name: str
    synonyms: tuple[str, ...] = ()
    required: bool = True
    kind: Literal["text", "number", "time"] = "text"  # its type in a `ViewBuilder` query
    override_name: str = ""  # from `--column`; searched for instead of `name`
    na_is_text: bool = False  # in names of tests, NA is sodium and not an empty cell
    prefixes: tuple[str, ...] | None = None
    excluded_keys: frozenset[str] = frozenset()  # normalized names that must not match


@lru_cache(4096)
def normalize_column_name(column_name: str) -> str:
    """Return a key that is equal for `Patient ID`, `patient_id` and `PatientId`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", column_name).casefold())


@lru_cache(4096)
def split_words(column_name: str) -> tuple[str, ...]:
    """Return the lower-case words of `column_name`, with abbreviations expanded."""
    words = [word.casefold() for word in _WORD_BOUNDARY.split(column_name) if word]
    if len(words) == 1:  # alone, `PT` is a test and not a patient
        return tuple(words)
    return tuple(_ABBREVIATIONS.get(word, word) for word in words)


@lru_cache(4096)
def expand_key(column_name: str) -> str:
    """Return a key that is equal for `stop_dt`, `STOPDT` and `Stop Date`."""
    return re.sub("dt$", "date", re.sub("dttm$", "datetime", "".join(split_words(column_name))))


def find_columns(header: Sequence[str], columns: Sequence[ColumnSpec]) -> dict[str, int]:
    """Return the index in `header` of each of `columns` that is present. No index is used twice."""
    unassigned = {
        normalize_column_name(column_name): index
        for index, column_name in reversed(list(enumerate(header)))
    }
    positions: dict[str, int] = {}
    for column in sorted(columns, key=lambda column: not column.override_name):
        key = normalize_column_name(column.override_name or column.name)
        if key in unassigned and key not in column.excluded_keys:
            positions[column.name] = unassigned.pop(key)
    for column in (c for c in columns if c.name not in positions):
        if (synonym_key := _find_synonym(header, unassigned, column)) is not None:
            positions[column.name] = unassigned.pop(synonym_key)
    # An absent column takes the index of an optional one that is its synonym: `time` as `date`.
    for column in (c for c in columns if c.name not in positions):
        keys = set(map(normalize_column_name, column.synonyms))
        for other in columns:
            is_available = (
                other.name in positions and not other.required and not other.override_name
            )
            if is_available and normalize_column_name(other.name) in keys:
                positions[column.name] = positions.pop(other.name)
                break
    return positions


def _find_synonym(
    header: Sequence[str], unassigned: dict[str, int], column: ColumnSpec
) -> str | None:
    """Return the key in `unassigned` that matches the earliest synonym of `column`."""
    if column.prefixes is None:
        keys = map(normalize_column_name, column.synonyms)
        return next(
            (key for key in keys if key in unassigned and key not in column.excluded_keys), None
        )
    matches = [
        (rank, index, key)
        for key, index in unassigned.items()
        if key not in column.excluded_keys and (rank := _rank_match(header[index], column))
    ]
    return min(matches)[2] if matches else None


def _rank_match(column_name: str, column: ColumnSpec) -> tuple[int, bool] | None:
    """Return the index of the matching synonym and whether a prefix was removed, or None."""
    ranks, prefix_pattern = _compile_rules(column.name, column.synonyms, column.prefixes or ())
    key = expand_key(column_name)
    if (rank := ranks.get(normalize_column_name(column_name), ranks.get(key))) is not None:
        return rank, False
    while prefix := prefix_pattern.match(key):
        if (key := key[prefix.end() :]) in ranks:
            return ranks[key], True
    return None


@lru_cache(256)
def _compile_rules(
    name: str, synonyms: tuple[str, ...], prefixes: tuple[str, ...]
) -> tuple[dict[str, int], re.Pattern[str]]:
    """Return the rank of each key of `name` and `synonyms`, and a pattern for `prefixes`."""
    ranks: dict[str, int] = {}
    for rank, synonym in enumerate((name, *synonyms)):
        ranks.setdefault(normalize_column_name(synonym), rank)
        ranks.setdefault(expand_key(synonym), rank)
    return ranks, re.compile("|".join(sorted(prefixes, key=len, reverse=True)) or "(?!)")
