"""The options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pyrepurpose.api.arguments import EntityType, validate_encoding
from pyrepurpose.cli.output import RowFormat
from pyrepurpose.core.errors import UserError

ENTITIES_BY_PLURAL: dict[str, EntityType] = {"drugs": "drug", "diseases": "disease"}


def _parse_encoding(encoding: str) -> str:
    try:
        validate_encoding(encoding)
    except UserError as error:
        raise typer.BadParameter(str(error)) from None
    return encoding


FileArgument = Annotated[Path, typer.Argument(metavar="FILE")]
DirectoryArgument = Annotated[Path, typer.Argument(metavar="DIR")]
FormatOption = Annotated[RowFormat, typer.Option("--format", help="How to print the rows.")]
NameOption = Annotated[
    str, typer.Option("--name", help="The load's name. Loads with different names coexist.")
]
EntityOption = Annotated[
    Literal["drugs", "diseases"], typer.Option("--of", help="What the labels are.")
]
TableOption = Annotated[
    str | None, typer.Option(help="The vocabulary table, such as vocab.lab or nhanes.question.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Store a setting; `settings` lists them."),
]
EncodingOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        callback=_parse_encoding,
        help="The encoding of text files, such as cp1252 (Windows-1252) or utf-16.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="[TABLE.]COLUMN=HEADING",
        help="Give a column's name in the file's header, or `none` if the file lacks the column.",
    ),
]
IgnoreColumnOption = Annotated[
    list[str] | None,
    typer.Option("--ignore-column", metavar="HEADING", help="Do not read this column."),
]


def parse_settings(assignments: list[str] | None) -> dict[str, str]:
    """Split the KEY=VALUE `assignments` of `--set`. The API validates the keys and values."""
    settings = {}
    for assignment in assignments or ():
        key, separator, value = (part.strip() for part in assignment.partition("="))
        if not separator:
            raise UserError(f"--set takes KEY=VALUE, not '{assignment}'.")
        settings[key] = value
    return settings
