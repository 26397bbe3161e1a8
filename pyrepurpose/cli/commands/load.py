"""The `load` commands."""

from pathlib import Path
from typing import Annotated

import typer

from pyrepurpose.api.arguments import (
    DEFAULT_ENCODING,
    DEFAULT_LOAD_NAME,
    DateOrderName,
    DecimalSeparator,
    MatrixAxis,
    RecordFormat,
)
from pyrepurpose.cli.context import get_database
from pyrepurpose.cli.options import (
    ENTITIES_BY_PLURAL,
    ColumnOption,
    DirectoryArgument,
    EncodingOption,
    EntityOption,
    FileArgument,
    IgnoreColumnOption,
    NameOption,
    TableOption,
)


def load_ehr(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(help="The export: a directory, workbook, DuckDB file or MEDS file.")
    ],
    record_format: Annotated[
        RecordFormat | None,
        typer.Option("--format", help="Detected from the file names when not given."),
    ] = None,
    name: NameOption = DEFAULT_LOAD_NAME,
    columns: ColumnOption = None,
    ignore_columns: IgnoreColumnOption = None,
    encoding: EncodingOption = DEFAULT_ENCODING,
    dates: Annotated[
        DateOrderName | None,
        typer.Option(help="How to read dates such as 01/02/2020, where the file is ambiguous."),
    ] = None,
    decimal: Annotated[
        DecimalSeparator | None,
        typer.Option(help="The decimal separator, where the file is ambiguous."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Load even if most or all rows are dropped.")
    ] = False,
    different_patients: Annotated[
        bool,
        typer.Option(
            "--different-patients",
            help="Ids that this export shares with another loaded one belong to different people.",
        ),
    ] = False,
) -> None:
    """Load health records: laboratory results and prescriptions."""
    get_database(context).load_ehr(
        path,
        format=record_format,
        name=name,
        columns=columns,
        ignore_columns=ignore_columns,
        encoding=encoding,
        dates=dates,
        decimal=decimal,
        partial=partial,
        different_patients=different_patients,
    )


def load_nhanes(
    context: typer.Context,
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="CDC's .xpt or .csv files, in any subdirectories.")
    ],
) -> None:
    """Read the survey, from which disease signs come."""
    get_database(context).load_nhanes(directory)


def load_effects(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="One file or directory for each site.")
    ],
    name: NameOption = DEFAULT_LOAD_NAME,
    counts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Each drug's prescriptions: rows of drug,n_prescriptions."
        ),
    ] = None,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Drug effects estimated elsewhere; several sites' are pooled.

    A file has rows of drug,lab,effect, or is a drug by test matrix, or is what `publish` wrote.
    """
    get_database(context).load_effects(files, name=name, counts=counts, encoding=encoding)


def load_knowledge(context: typer.Context, directory: DirectoryArgument) -> None:
    """Public structures, targets, side effects, phenotypes, ontology, genes and indications."""
    get_database(context).load_knowledge(directory)


def load_similarity(
    context: typer.Context,
    file: FileArgument,
    entities: EntityOption,
    name: NameOption = DEFAULT_LOAD_NAME,
    average: Annotated[
        bool, typer.Option("--average", help="Take the mean of an asymmetric pair's directions.")
    ] = False,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Your own similarities: a labelled square matrix, or rows of a,b,similarity."""
    get_database(context).load_similarity(
        file, ENTITIES_BY_PLURAL[entities], name=name, average=average, encoding=encoding
    )


def load_indications(
    context: typer.Context,
    file: FileArgument,
    name: NameOption = DEFAULT_LOAD_NAME,
    evaluation_only: Annotated[
        bool | None,
        typer.Option(
            "--evaluation-only/--training",
            help="Whether to exclude the set from training [only if it is named after SIDER].",
        ),
    ] = None,
    drugs_in: Annotated[
        MatrixAxis | None,
        typer.Option(help="The axis of a matrix that has the drugs [inferred, else rows]."),
    ] = None,
    columns: ColumnOption = None,
    ignore_columns: IgnoreColumnOption = None,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Your own known treatments: rows of drug,disease, or a labelled matrix of 0 and 1."""
    get_database(context).load_indications(
        file,
        name=name,
        evaluation_only=evaluation_only,
        drugs_in=drugs_in,
        columns=columns,
        ignore_columns=ignore_columns,
        encoding=encoding,
    )


def load_controls(
    context: typer.Context,
    file: FileArgument,
    name: NameOption = DEFAULT_LOAD_NAME,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Positive and negative controls: rows of drug,lab,direction (1, -1 or 0)."""
    get_database(context).load_controls(file, name=name, encoding=encoding)


def load_terms(
    context: typer.Context,
    file: FileArgument,
    table: TableOption = None,
    name: NameOption = DEFAULT_LOAD_NAME,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Your own terms: the completed file of `status --export`, or rows of a vocabulary table."""
    get_database(context).load_terms(file, table=table, name=name, encoding=encoding)


def load_diseases(
    context: typer.Context, file: FileArgument, encoding: EncodingOption = DEFAULT_ENCODING
) -> None:
    """Your own disease terms: rows of disease, with a synonym (name) or a descriptor (mesh_id)."""
    get_database(context).load_diseases(file, encoding=encoding)


def load_rxnorm(context: typer.Context, directory: DirectoryArgument) -> None:
    """RxNorm's RRF files or an OMOP vocabulary, to resolve codes and rare drugs in later loads."""
    get_database(context).load_rxnorm(directory)
