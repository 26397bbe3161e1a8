"""The types and defaults of the API's arguments, and their validation."""

import inspect
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

from pyrepurpose.core.errors import UserError

# Plain aliases, which both typer and `validate_arguments` inspect at run time.
PathArgument = str | PathLike[str]
SettingValues = Mapping[str, float | str | PathLike[str] | None]
ColumnMapping = Mapping[str, str | None] | Iterable[str]
RecordFormat = Literal["csv", "omop", "mimic", "synthea", "fhir", "meds"]
DateOrderName = Literal["day-first", "month-first", "year-first"]
DecimalSeparator = Literal["point", "comma"]
MatrixAxis = Literal["rows", "columns"]
EntityType = Literal["drug", "disease"]
ScoreMethod = Literal["candidate", "ddr", "lab", "paper"]
EngineName = Literal["local", "spark"]
PublicationFormat = Literal["duckdb", "parquet", "csv"]

DEFAULT_LOAD_NAME = "default"
DEFAULT_ENCODING = "utf-8"
DEFAULT_CANDIDATE_LIMIT = 20
DEFAULT_MOVE_LIMIT = 50
MAX_ROW_LIMIT = 10**9
CDC_URL = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public"

_TYPE_DESCRIPTIONS = {
    NoneType: "None",
    bool: "a bool",
    int: "an integer",
    float: "a number",
    str: "a string",
    PathLike: "a path",
    Callable: "a function",
}


def validate_arguments(function: Callable[..., Any], /, *args: object, **kwargs: object) -> None:
    """Raise `UserError` if an argument of `function(*args, **kwargs)` contradicts its annotation.

    A parameter named `encoding` must also name a text encoding, and `limit` must be in range.
    """
    signature = inspect.signature(function)
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        annotation = signature.parameters[name].annotation
        if annotation is not inspect.Parameter.empty and not _matches_type(value, annotation):
            expected = _describe_type(annotation)
            raise UserError(f"{name} must be {expected}, not {_describe_value(value)}.")
        if name == "encoding":
            validate_encoding(value)
        elif name == "limit" and not 1 <= value <= MAX_ROW_LIMIT:
            raise UserError(f"limit must be from 1 to {MAX_ROW_LIMIT:,}, not {value}.")


def validate_encoding(encoding: str) -> None:
    """Raise `UserError` unless `encoding` names a text encoding."""
    try:
        "".encode(encoding)
    except LookupError, ValueError:
        raise UserError(
            f"'{encoding}' is not a text encoding. Use a name such as utf-8, cp1252 or utf-16."
        ) from None


def to_list(values: Any) -> list[Any]:
    """Return the items of `values`. A string or path is one item, and None is no item."""
    if values is None:
        return []
    return [values] if isinstance(values, str | PathLike) else list(values)


def _matches_type(value: Any, annotation: Any) -> bool:
    origin, parameters = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Union:
        return any(_matches_type(value, member) for member in parameters)
    if origin is Literal:
        return isinstance(value, str) and value in parameters
    if origin in (int, float):  # NumPy's scalars are registered with these abstract classes
        return isinstance(value, Integral if origin is int else Real) and type(value) is not bool
    if not isinstance(value, origin):
        return False
    if origin is Mapping:
        key_type, value_type = parameters
        return all(
            _matches_type(key, key_type) and _matches_type(item, value_type)
            for key, item in value.items()
        )
    if origin is Iterable and isinstance(value, Collection):  # an iterator must not be consumed
        is_mapping = isinstance(value, Mapping)
        return not is_mapping and all(_matches_type(item, parameters[0]) for item in value)
    return True


def _describe_type(annotation: Any) -> str:
    origin, parameters = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Union:
        return " or ".join(map(_describe_type, parameters))
    if origin is Literal:
        return f"one of {', '.join(map(repr, parameters))}"
    if origin is Mapping:
        return f"a mapping (each value {_describe_type(parameters[1])})"
    if origin is Iterable:
        return f"a list (each item {_describe_type(parameters[0])})"
    return _TYPE_DESCRIPTIONS[origin]


def _describe_value(value: object) -> str:
    """Quote only scalars: a DataFrame that is passed in place of a path can hold patient data."""
    is_scalar = isinstance(value, str | Real | None)
    return reprlib.repr(value) if is_scalar else f"this {type(value).__name__}"
