"""The methods of `Database` that remove loads."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from pyrepurpose.api.arguments import DEFAULT_LOAD_NAME, EntityType
from pyrepurpose.api.base import DatabaseBase, wrap_public_method

if TYPE_CHECKING:
    from pyrepurpose.warehouse.loads import Load


class UnloadMethods(DatabaseBase):
    """Each method raises `UserError` if there is no load of its kind and `name`."""

    @wrap_public_method
    def unload_ehr(self, *, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the export of health records that was loaded as `name`."""
        from pyrepurpose.ingest.ehr.load import unload_records

        with self._start_unload("ehr", name) as load:
            unload_records(load)

    @wrap_public_method
    def unload_nhanes(self) -> None:
        """Remove the survey. Terms for its conditions and tests are kept."""
        from pyrepurpose.ingest.nhanes.load import unload_nhanes

        with self._start_unload("nhanes") as load:
            unload_nhanes(load)

    @wrap_public_method
    def unload_effects(self, *, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the drug effects that were loaded as `name`, with all their sites."""
        from pyrepurpose.ingest.reported_effects.load import unload_effects

        with self._start_unload("effects", name) as load:
            unload_effects(load)

    @wrap_public_method
    def unload_knowledge(self) -> None:
        """Remove the public sources. Cached protein alignments are kept."""
        from pyrepurpose.ingest.knowledge.public_data import unload_knowledge

        with self._start_unload("knowledge") as load:
            unload_knowledge(load)

    @wrap_public_method
    def unload_similarity(self, entity: EntityType, *, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the similarities of `entity` that were loaded as `name`."""
        self._unload_labeled_data(f"{entity} similarity", name)

    @wrap_public_method
    def unload_indications(self, *, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the indication set `name`."""
        self._unload_labeled_data("indications", name)

    @wrap_public_method
    def unload_controls(self, *, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the controls that were loaded as `name`."""
        from pyrepurpose.ingest.controls import unload_controls

        with self._start_unload("controls", name) as load:
            unload_controls(load)

    @wrap_public_method
    def unload_terms(self, *, table: str | None = None, name: str = DEFAULT_LOAD_NAME) -> None:
        """Remove the load `name` of rows of `table`, or of answers to unknown terms if None."""
        from pyrepurpose.ingest.terms.load import get_load_kind, unload_terms

        with self._start_unload(get_load_kind(table), name) as load:
            unload_terms(load)

    @wrap_public_method
    def unload_diseases(self) -> None:
        """Remove all loaded disease terms."""
        from pyrepurpose.ingest.terms.load import unload_terms

        with self._start_unload("diseases") as load:
            unload_terms(load)

    @wrap_public_method
    def unload_rxnorm(self) -> None:
        """Remove the drug vocabulary. Results are stale until the data are loaded again."""
        from pyrepurpose.ingest.rxnorm import unload_vocabulary
        from pyrepurpose.ingest.terms.propagation import propagate_vocabulary_change

        with self._start_unload("rxnorm") as load, propagate_vocabulary_change(load.connection):
            unload_vocabulary(load)

    def _unload_labeled_data(self, kind: str, name: str) -> None:
        from pyrepurpose.ingest.knowledge.user_data import unload_labeled_data

        with self._start_unload(kind, name) as load:
            unload_labeled_data(load)

    def _start_unload(
        self, kind: str, name: str = DEFAULT_LOAD_NAME
    ) -> AbstractContextManager[Load]:
        from pyrepurpose.pipeline.loads import start_unload

        return start_unload(self.path, kind, name, limits=self.limits)
