"""Typed settings, stored as text in `meta.setting`. Each module here defines one area's."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pyrepurpose.core.errors import UserError, format_nearest_names
from pyrepurpose.warehouse.settings.definition import SettingDefinition
from pyrepurpose.warehouse.settings.disease_signs import DiseaseSignSettings
from pyrepurpose.warehouse.settings.drug_effects import DrugEffectSettings
from pyrepurpose.warehouse.settings.general import GeneralSettings
from pyrepurpose.warehouse.settings.ranking import RankingSettings
from pyrepurpose.warehouse.settings.similarity import SimilaritySettings
from pyrepurpose.warehouse.settings.spark import SparkSettings
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

# Validated new values as text, by key. None restores the default.
type SettingChanges = Mapping[str, str | None]


@dataclass(frozen=True)
class Settings(
    GeneralSettings,
    DiseaseSignSettings,
    DrugEffectSettings,
    SimilaritySettings,
    RankingSettings,
    SparkSettings,
):
    """The value of every setting. Each attribute is named by its key."""


DEFINITIONS: dict[str, SettingDefinition] = {
    field.name: field.metadata["definition"] for field in fields(Settings)
}


def validate_changes(values: Mapping[str, object]) -> SettingChanges:
    """Validate new `values` by key. None or "default" restores a setting's default."""
    changes: dict[str, str | None] = {}
    for key, value in values.items():
        if key not in DEFINITIONS:
            raise UserError(
                f"There is no setting '{key}'. {format_nearest_names(key, DEFINITIONS)} "
                "`pyrepurpose settings` lists them all."
            )
        is_reset = value is None or value == "default"
        changes[key] = None if is_reset else str(DEFINITIONS[key].parse_value(key, str(value)))
    return changes


def read_settings(connection: Connection, changes: SettingChanges | None = None) -> Settings:
    """Return the stored settings, with `changes` applied."""
    query = "SELECT key, value FROM meta.setting WHERE value <> default_value"
    texts = {**dict(fetch_rows(connection, query)), **(changes or {})}
    values: dict[str, Any] = {
        key: DEFINITIONS[key].parse_value(key, text)
        for key, text in texts.items()
        if text is not None and key in DEFINITIONS
    }
    return Settings(**values)


def store_settings(connection: Connection, changes: SettingChanges | None = None) -> None:
    """Rewrite `meta.setting` from the current definitions, the stored values and `changes`."""
    settings = read_settings(connection, changes)
    execute(connection, "DELETE FROM meta.setting")
    insert_rows(
        connection,
        "meta.setting",
        (
            (key, str(getattr(settings, key)), str(definition.default), definition.description)
            for key, definition in DEFINITIONS.items()
        ),
    )
