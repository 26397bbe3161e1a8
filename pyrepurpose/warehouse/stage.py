"""The declaration of one stage of `refresh` or `evaluate`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.warehouse.settings import Settings
from pyrepurpose.warehouse.sql import Connection


@dataclass(frozen=True)
class StageContext:
    """The argument of a stage's run function."""

    connection: Connection
    settings: Settings
    limits: ResourceLimits


@dataclass(frozen=True)
class Stage:
    """One step from tables and views to result tables.

    The runner empties the output tables, calls `run`, and then copies the views of `materializes`.
    A stage is stale when a table, view or setting upstream of its `inputs` has changed.

    Attributes:
        name: The name in messages and in `meta.stage_run`.
        run: Computes the tables in `writes`. It imports numerical libraries lazily.
        reads: The relations that `run` reads.
        writes: The tables that `run` fills.
        materializes: Maps an output table to the view that it is a copy of.
        requires: Maps an input relation to the reason for skipping the stage if it is empty.
        optional_modules: Modules of the extra `knowledge`, without which the stage is skipped.
        settings: The keys that `run` reads. Those of views are parsed from their SQL.
        command: The command that runs the stage.
        engine: If set, the stage exists only while the setting `engine` has this value.
        has_external_input: If true, every refresh runs it, since no fingerprint covers its input.
    """

    name: str
    run: Callable[[StageContext], None] | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    materializes: Mapping[str, str] = field(default_factory=dict)
    requires: Mapping[str, str] = field(default_factory=dict)
    optional_modules: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    command: Literal["refresh", "evaluate"] = "refresh"
    engine: str | None = None
    has_external_input: bool = False

    @property
    def inputs(self) -> set[str]:
        """Every relation that the stage reads directly."""
        return {*self.reads, *self.requires, *self.materializes.values()}

    @property
    def outputs(self) -> list[str]:
        """Every table that the stage fills."""
        return [*self.writes, *self.materializes]
