"""The methods of `Database` that read stored results."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from pyrepurpose.api.arguments import (
    DEFAULT_CANDIDATE_LIMIT,
    DEFAULT_MOVE_LIMIT,
    EntityType,
    ScoreMethod,
)
from pyrepurpose.api.base import DatabaseBase, wrap_public_method
from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.queries.result_set import ResultSet, Sections

if TYPE_CHECKING:
    from pyrepurpose.warehouse.sql import Connection


class QueryMethods[TableT](DatabaseBase):
    """Each table has the rows and columns that the corresponding command prints.

    Attributes:
        table_factory: Converts each `ResultSet` to the returned table. None creates DataFrames.
    """

    table_factory: Callable[[ResultSet], TableT] | None

    @wrap_public_method
    def get_candidates(
        self,
        disease: str | None = None,
        *,
        drug: str | None = None,
        method: ScoreMethod = "candidate",
        known: bool | None = None,
        limit: int = DEFAULT_CANDIDATE_LIMIT,
    ) -> TableT:
        """Return the ranked drugs for `disease`, or the ranked diseases for `drug`, as `top` does.

        Args:
            disease: A disease, by any known name. Pass either this or `drug`.
            drug: A drug, by any known name.
            method: Rank by all the evidence, DDR, the laboratory score, or the published score.
            known: Whether to list known indications. None lists them only for lab and paper.
            limit: The maximum number of rows.
        """
        from pyrepurpose.outputs.queries.candidates import fetch_candidates

        if (disease is None) == (drug is None):
            raise UserError('Name a disease or a drug: `top "asthma"` or `top --drug metformin`.')
        entity: EntityType = "disease" if drug is None else "drug"
        name = disease or drug or ""
        with self._open_read_only() as connection:
            candidates = fetch_candidates(
                connection, entity, name, limit=limit, method=method, include_known=known
            )
        return self._create_table(candidates)

    @wrap_public_method
    def get_moves(self, disease: str | None = None, *, limit: int = DEFAULT_MOVE_LIMIT) -> TableT:
        """Return the `limit` largest changes in the top 20 of `disease`, or of every disease."""
        from pyrepurpose.outputs.queries.candidates import fetch_moves

        with self._open_read_only() as connection:
            return self._create_table(fetch_moves(connection, disease, limit))

    @wrap_public_method
    def explain_candidate(self, drug: str, disease: str) -> dict[str, TableT]:
        """Return the evidence for the scores of `drug` and `disease`, by section.

        A method that has no score for the pair has no sections.
        """
        from pyrepurpose.outputs.queries.explanation import fetch_explanation

        with self._open_read_only() as connection:
            return self._create_tables(fetch_explanation(connection, drug, disease))

    @wrap_public_method
    def get_drug_effects(self, drug: str, lab: str | None = None) -> TableT:
        """Return the effects of `drug` on every test, or on the test with the key `lab`."""
        from pyrepurpose.outputs.queries.drug_effects import fetch_drug_effects

        with self._open_read_only() as connection:
            return self._create_table(fetch_drug_effects(connection, drug, lab))

    @wrap_public_method
    def explain_drug_effect(self, drug: str, lab: str) -> dict[str, TableT]:
        """Return the sections "effect", "diagnostics" and "course" of `drug`'s effect on `lab`."""
        from pyrepurpose.outputs.queries.drug_effects import fetch_effect_sections

        with self._open_read_only() as connection:
            return self._create_tables(fetch_effect_sections(connection, drug, lab))

    @wrap_public_method
    def get_status(self) -> dict[str, TableT]:
        """Return the sections "loaded", "dropped", "unmapped", "load_again" and "stages"."""
        from pyrepurpose.outputs.queries.status import fetch_status

        with self._open_read_only() as connection:
            return self._create_tables(fetch_status(connection))

    @wrap_public_method
    def get_settings(self) -> TableT:
        """Return the value, default and description of each setting. Values are text."""
        from pyrepurpose.outputs.queries.status import fetch_settings

        with self._open_read_only() as connection:
            return self._create_table(fetch_settings(connection))

    @wrap_public_method
    def query(self, sql: str) -> TableT:
        """Return the result of `sql`: one query, which can neither write nor read other files."""
        from pyrepurpose.outputs.queries.user_query import fetch_result_set, run_user_query

        with self._open_read_only() as connection:
            if self.table_factory:
                return self.table_factory(run_user_query(connection, sql, fetch_result_set))
            from pyrepurpose.api.frames import fetch_data_frame

            return cast("TableT", run_user_query(connection, sql, fetch_data_frame))

    def _open_read_only(self) -> AbstractContextManager[Connection]:
        from pyrepurpose.warehouse.connection import open_read_only

        return open_read_only(self.path, self.limits)

    def _create_table(self, result: ResultSet) -> TableT:
        if self.table_factory:
            return self.table_factory(result)
        from pyrepurpose.api.frames import create_data_frame

        return cast("TableT", create_data_frame(result))

    def _create_tables(self, sections: Sections) -> dict[str, TableT]:
        return {key: self._create_table(section) for key, section in sections.items()}
