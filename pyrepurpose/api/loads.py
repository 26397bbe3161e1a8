"""The methods of `Database` that fetch and load inputs."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from pyrepurpose.api.arguments import (
    CDC_URL,
    DEFAULT_ENCODING,
    DEFAULT_LOAD_NAME,
    ColumnMapping,
    DateOrderName,
    DecimalSeparator,
    EntityType,
    MatrixAxis,
    PathArgument,
    RecordFormat,
    to_list,
)
from pyrepurpose.api.base import DatabaseBase, wrap_public_method
from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.queries.load_report import LoadReport, fetch_load_report

if TYPE_CHECKING:
    from pyrepurpose.readers.overrides import ColumnOverrides
    from pyrepurpose.warehouse.loads import Load


class LoadMethods(DatabaseBase):
    """Each load replaces the earlier load of its kind and `name`, in one atomic write."""

    @wrap_public_method
    def fetch_nhanes(
        self, directory: PathArgument, *, cycles: Iterable[str] = (), base_url: str = CDC_URL
    ) -> None:
        """Download NHANES into `directory`, skipping the files that are already there.

        Args:
            directory: The directory for `load_nhanes`.
            cycles: One or more cycles or spans of years, such as "1999-2016". Empty selects all.
            base_url: The address of CDC's files, or of a mirror.
        """
        from pyrepurpose.ingest.nhanes.fetch import fetch_nhanes

        fetch_nhanes(Path(directory), to_list(cycles), base_url)

    @wrap_public_method
    def fetch_knowledge(
        self, directory: PathArgument, *, non_commercial: bool = False, mirror: str = ""
    ) -> None:
        """Download the public drug and disease sources into `directory`.

        Args:
            directory: The directory for `load_knowledge`.
            non_commercial: Also download the sources whose licenses forbid commercial use.
            mirror: The URL of a served copy of a fetched directory, in place of the publishers.
        """
        from pyrepurpose.ingest.knowledge.fetch import fetch_knowledge

        fetch_knowledge(Path(directory), non_commercial=non_commercial, mirror=mirror)

    @wrap_public_method
    def load_ehr(
        self,
        path: PathArgument,
        *,
        format: RecordFormat | None = None,
        name: str = DEFAULT_LOAD_NAME,
        columns: ColumnMapping | None = None,
        ignore_columns: Iterable[str] | None = None,
        encoding: str = DEFAULT_ENCODING,
        dates: DateOrderName | None = None,
        decimal: DecimalSeparator | None = None,
        partial: bool = False,
        different_patients: bool = False,
    ) -> LoadReport:
        """Load health records: laboratory results and prescriptions.

        Args:
            path: The export: a directory, workbook, DuckDB file or MEDS file.
            format: The export's format. None detects it from the file names.
            name: The load's name. Loads with different names coexist.
            columns: Maps "[table.]column" to its name in the file's header, or to None if the
                file has no such column. Strings of the form "column=name" work too.
            ignore_columns: The header names of columns that are not to be read.
            encoding: The encoding of text files.
            dates: The field order of dates such as 01/02/2020, where the file is ambiguous.
            decimal: The decimal separator, where the file is ambiguous.
            partial: Load even if most or all rows are dropped.
            different_patients: Ids shared with another loaded export belong to different people.
        """
        from pyrepurpose.ingest.ehr.load import load_records
        from pyrepurpose.ingest.ehr.options import RecordOptions
        from pyrepurpose.readers.cell_parsing import ParseOptions

        options = RecordOptions(
            conventions=ParseOptions(dates, decimal),
            overrides=_create_overrides(columns, ignore_columns),
            encoding=encoding,
            partial=partial,
            different_patients=different_patients,
        )
        with self._start_load("ehr", name) as load:
            load_records(load, Path(path), format, options)
            return fetch_load_report(load)

    @wrap_public_method
    def load_nhanes(self, path: PathArgument) -> LoadReport:
        """Load NHANES from CDC's .xpt or .csv files in the directory `path`, at any depth."""
        from pyrepurpose.ingest.nhanes.load import load_nhanes

        with self._start_load("nhanes") as load:
            load_nhanes(load, Path(path))
            return fetch_load_report(load)

    @wrap_public_method
    def load_effects(
        self,
        path: PathArgument | Iterable[PathArgument],
        *,
        name: str = DEFAULT_LOAD_NAME,
        counts: PathArgument | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> LoadReport:
        """Load drug effects that were estimated elsewhere. A refresh pools several sites'.

        Args:
            path: One file or directory, or one for each site: rows of drug,lab,effect, a drug by
                test matrix, or the output of `publish`.
            name: The load's name.
            counts: A file with rows of drug,n_prescriptions.
            encoding: The encoding of text files.
        """
        from pyrepurpose.ingest.reported_effects.load import load_effects

        if not (paths := [Path(item) for item in to_list(path)]):
            raise UserError("path must name at least one file or directory.")
        with self._start_load("effects", name) as load:
            load_effects(load, paths, None if counts is None else Path(counts), encoding)
            return fetch_load_report(load)

    @wrap_public_method
    def load_knowledge(self, path: PathArgument) -> LoadReport:
        """Load the public sources in the directory `path`, as `fetch_knowledge` wrote them."""
        from pyrepurpose.ingest.knowledge.public_data import load_knowledge

        with self._start_load("knowledge") as load:
            load_knowledge(load, Path(path))
            return fetch_load_report(load)

    @wrap_public_method
    def load_similarity(
        self,
        path: PathArgument,
        entity: EntityType,
        *,
        name: str = DEFAULT_LOAD_NAME,
        average: bool = False,
        encoding: str = DEFAULT_ENCODING,
    ) -> LoadReport:
        """Load similarities between drugs or between diseases.

        Args:
            path: A labeled square matrix, or rows of a,b,similarity.
            entity: Whether the labels are drugs or diseases.
            name: The load's name, which is also the similarity source's.
            average: Accept an asymmetric pair, and take the mean of its two directions.
            encoding: The file's encoding.
        """
        from pyrepurpose.ingest.knowledge.user_data import load_similarity

        with self._start_load(f"{entity} similarity", name) as load:
            load_similarity(load, Path(path), entity, average=average, encoding=encoding)
            return fetch_load_report(load)

    @wrap_public_method
    def load_indications(
        self,
        path: PathArgument,
        *,
        name: str = DEFAULT_LOAD_NAME,
        evaluation_only: bool | None = None,
        drugs_in: MatrixAxis | None = None,
        columns: ColumnMapping | None = None,
        ignore_columns: Iterable[str] | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> LoadReport:
        """Load known treatments.

        Args:
            path: Rows of drug,disease, or a labeled matrix of 0 and 1.
            name: The load's name, which is also the indication set's.
            evaluation_only: Exclude the set from training. None does so if it is named after SIDER.
            drugs_in: The axis of a matrix that has the drugs. None infers it from the labels.
            columns: As for `load_ehr`.
            ignore_columns: As for `load_ehr`.
            encoding: The file's encoding.
        """
        from pyrepurpose.ingest.knowledge.user_data import load_indications

        overrides = _create_overrides(columns, ignore_columns)
        with self._start_load("indications", name) as load:
            load_indications(
                load,
                Path(path),
                evaluation_only=evaluation_only,
                drugs_in=drugs_in,
                overrides=overrides,
                encoding=encoding,
            )
            return fetch_load_report(load)

    @wrap_public_method
    def load_controls(
        self, path: PathArgument, *, name: str = DEFAULT_LOAD_NAME, encoding: str = DEFAULT_ENCODING
    ) -> LoadReport:
        """Load positive and negative controls from rows of drug,lab,direction (1, -1 or 0)."""
        from pyrepurpose.ingest.controls import load_controls

        with self._start_load("controls", name) as load:
            load_controls(load, Path(path), encoding)
            return fetch_load_report(load)

    @wrap_public_method
    def load_terms(
        self,
        path: PathArgument,
        *,
        table: str | None = None,
        name: str = DEFAULT_LOAD_NAME,
        encoding: str = DEFAULT_ENCODING,
    ) -> LoadReport:
        """Load terms for tests, units, drugs or survey variables.

        Args:
            path: The completed file of `export_unknown_terms`, or rows of a vocabulary table.
            table: The vocabulary table, such as "vocab.lab". None detects it from the header.
            name: The load's name.
            encoding: The file's encoding.
        """
        from pyrepurpose.pipeline.run import start_run
        from pyrepurpose.pipeline.terms import load_term_file

        with start_run(self.path, "load terms", limits=self.limits) as run:
            return fetch_load_report(load_term_file(run, Path(path), table, name, encoding))

    @wrap_public_method
    def load_diseases(self, path: PathArgument, *, encoding: str = DEFAULT_ENCODING) -> LoadReport:
        """Add disease terms: rows of disease, with a synonym (name) or a descriptor (mesh_id)."""
        from pyrepurpose.pipeline.run import start_run
        from pyrepurpose.pipeline.terms import load_disease_file

        with start_run(self.path, "load diseases", limits=self.limits) as run:
            return fetch_load_report(load_disease_file(run, Path(path), encoding))

    @wrap_public_method
    def load_rxnorm(self, path: PathArgument) -> LoadReport:
        """Load RxNorm's RRF files or an OMOP vocabulary from the directory `path`."""
        from pyrepurpose.ingest.rxnorm import load_vocabulary
        from pyrepurpose.ingest.terms.propagation import propagate_vocabulary_change

        with self._start_load("rxnorm") as load, propagate_vocabulary_change(load.connection):
            load_vocabulary(load, Path(path))
            return fetch_load_report(load)

    def _start_load(self, kind: str, name: str = DEFAULT_LOAD_NAME) -> AbstractContextManager[Load]:
        from pyrepurpose.pipeline.loads import start_load

        return start_load(self.path, kind, name, limits=self.limits)


def _create_overrides(
    columns: ColumnMapping | None, ignore_columns: Iterable[str] | None
) -> ColumnOverrides:
    from pyrepurpose.readers.overrides import ColumnOverrides

    if isinstance(columns, Mapping):
        columns = [f"{key}={'none' if name is None else name}" for key, name in columns.items()]
    return ColumnOverrides.from_options(to_list(columns), to_list(ignore_columns))
