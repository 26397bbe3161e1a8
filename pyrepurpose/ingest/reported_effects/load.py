"""`load effects`: store each site's estimates with drug and test keys, in standard units."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.estimates import OK
from pyrepurpose.core.formulas import unescape_formula
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.ingest.reported_effects.duplicates import validate_independent_sites
from pyrepurpose.ingest.reported_effects.effect_file import (
    DRUG_COLUMN,
    PATIENT_COUNT_COLUMN,
    PRESCRIPTION_COUNT_ALIASES,
    SIZE_COLUMNS,
    parse_censored_numbers,
    read_effects,
)
from pyrepurpose.ingest.reported_effects.published import locate_site_files
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.terminology.drugs import resolve_product_names
from pyrepurpose.terminology.labs import EXCLUDED_LAB, LabResolver, SourceTest
from pyrepurpose.warehouse.connection import create_temp_directory
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Sql, execute, has_rows, run_script
from pyrepurpose.warehouse.tables import insert_columns

logger = logging.getLogger(__name__)

type _UnknownTermCounts = Counter[tuple[str, str, str | None]]  # by type, term and detail

_TABLES = ("knowledge.reported_effect", "knowledge.reported_use", "knowledge.reported_publication")
_USE_COLUMNS = ["site", "product", "n_prescriptions", "n_patients"]
_ESTIMATE_COLUMNS = [
    "site",
    "product",
    "lab",
    "sign",
    *SIZE_COLUMNS,
    "p_value",
    "q_value",
    "n_patients",
    "status",
]


def load_effects(
    load: Load, paths: Sequence[Path], counts: Path | None = None, encoding: str = DEFAULT_ENCODING
) -> None:
    """Replace the effects and prescription counts of `load`.

    Args:
        load: The load to replace.
        paths: Files of effects, or publications. Each is one site, unless it has a column `site`.
        counts: A file of prescription counts, which replaces the counts in `paths`.
        encoding: The encoding of text files. A publication is always UTF-8.
    """
    labs = LabResolver.from_database(load.connection)
    dropped: Counter[str] = Counter()
    unknown_terms: _UnknownTermCounts = Counter()
    effects, uses, files = [], [], [counts] if counts else []
    for site, path in _assign_site_names(paths).items():
        tables = locate_site_files(path, create_temp_directory(load.connection))
        files += [tables.effects, *filter(None, [tables.use])] if path.is_dir() else [path]
        site_encoding = encoding if tables.effects == path else DEFAULT_ENCODING
        estimates, skipped = read_effects(tables.effects, labs, site_encoding, load.limits)
        dropped.update(skipped)
        estimates["site"] = estimates.site.astype(object).fillna(site)
        estimates["database_id"] = tables.read_database_id()
        effects.append(
            _drop_invalid_rows(
                _standardize_estimates(estimates, labs, unknown_terms), path, dropped
            )
        )
        if not counts:
            uses.append(
                _read_use(tables.use, site, load.limits) if tables.use else _extract_use(estimates)
            )
    valid_estimates = pd.concat(effects, ignore_index=True)
    use = _read_use(counts, load.name, load.limits, encoding) if counts else pd.concat(uses)

    matches = resolve_product_names(
        load.connection, sorted({*valid_estimates["product"], *use["product"]})
    )
    keys = {name: match.key for name, match in matches.items()}
    valid_estimates, use = (
        frame.assign(drug=frame["product"].map(keys)) for frame in (valid_estimates, use)
    )
    [(old_effect_count, old_sites, old_use_count, had_use)] = run_script(
        load.connection, "reported_effects/count_load_rows", name=load.name
    ).fetchall()
    unload_effects(load)
    validate_independent_sites(load.connection, valid_estimates)
    valid_estimates = _drop_repeated_rows(valid_estimates, dropped)
    publications = valid_estimates[["site", "database_id"]].dropna().drop_duplicates("site")
    for table, frame in zip(
        _TABLES, (valid_estimates[[*_ESTIMATE_COLUMNS, "drug"]], use, publications), strict=True
    ):
        if len(frame):
            insert_columns(load.connection, table, dict(frame.assign(name=load.name).items()))
    if had_use and not has_rows(load.connection, "knowledge.reported_use"):
        raise UserError(
            f"This load has no prescription counts, and would delete all {old_use_count:,} of the "
            f"load '{load.name}'. Pass --counts FILE, or use another --name to add a site, or run "
            "`unload effects` with that name first."
        )
    if old_effect_count:
        logger.warning(
            f"Replaced the load '{load.name}': {old_effect_count:,} effects and {old_use_count:,} "
            f"prescription counts from {', '.join(old_sites)}. Use another --name to add a site."
        )
    unknown_terms.update(
        ("drug", name, None) for name in valid_estimates["product"] if matches[name].is_unknown
    )

    load.record_files(files)
    load.record_attrition("effects", len(valid_estimates), dropped)
    for (term_type, term, detail), row_count in sorted(unknown_terms.items(), key=str):
        load.record_unmapped(term_type, [(term, detail, row_count)])
    _log_summary(load)


def unload_effects(load: Load) -> None:
    """Delete the effects, prescription counts and publication ids of `load`."""
    statement = "DELETE FROM $table WHERE name = $name"
    for table in _TABLES:
        execute(load.connection, statement, table=Sql(table), name=load.name)


def _assign_site_names(paths: Sequence[Path]) -> dict[str, Path]:
    """Return `paths` by site name: the file's stem, or the whole path if any stems are equal."""
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise UserError(f"{path} is given {count} times. Pass each site once.")
    sorted_paths = sorted(paths)
    by_stem = {path.resolve().name.split(".")[0]: path for path in sorted_paths}
    return by_stem if len(by_stem) == len(paths) else {str(path): path for path in sorted_paths}


def _standardize_estimates(
    estimates: pd.DataFrame, labs: LabResolver, unknown_terms: _UnknownTermCounts
) -> pd.DataFrame:
    """Add the columns `lab` and `factor`, convert sizes, and count into `unknown_terms`.

    An effect is a difference, so a conversion's shift does not apply.
    """
    source_names = estimates[["test", "unit"]].astype(object).fillna("")
    resolved_pairs = {}
    for (test, unit), row_count in source_names.value_counts().items():
        lab = labs.resolve(SourceTest(name=test, unit=unit or None)) if test else None
        conversion = labs.get_conversion(lab, unit) if lab and unit else None
        if lab == EXCLUDED_LAB:
            lab = None
        elif test and not lab:
            unknown_terms["test", test, None] += row_count
        elif lab and unit and not conversion:
            unknown_terms["unit", unit, lab] += row_count
        resolved_pairs[test, unit] = (
            lab,
            conversion.factor if conversion else np.nan if unit else 1.0,
        )
    pairs = [
        resolved_pairs[source_name]
        for source_name in zip(source_names.test, source_names.unit, strict=True)
    ]
    estimates = estimates.assign(
        lab=[lab for lab, _ in pairs], factor=[factor for _, factor in pairs]
    )
    estimates[SIZE_COLUMNS] = estimates[SIZE_COLUMNS].mul(estimates.factor, axis=0)
    return estimates


def _drop_invalid_rows(estimates: pd.DataFrame, path: Path, dropped: Counter[str]) -> pd.DataFrame:
    """Return the valid rows, and count the others into `dropped`. Raise if none is valid."""
    drop_conditions = {
        "no drug": estimates["product"].isna(),
        "unknown test": estimates.lab.isna(),
        "unknown unit": estimates.factor.isna(),
        "no estimate": estimates.effect.isna() & estimates.sign.isna() & (estimates.status == OK),
    }
    reasons = np.select(list(drop_conditions.values()), list(drop_conditions), "")
    drop_counts = Counter(reasons[reasons != ""].tolist())
    dropped.update(drop_counts)
    if drop_counts.total() == len(estimates):
        causes = "; ".join(f"{count:,} with {reason}" for reason, count in drop_counts.items())
        tests = ", ".join(estimates.test.dropna().unique()[:5])
        units = ", ".join(estimates.unit.dropna().unique()[:5])
        raise UserError(
            f"{path} has no usable effect ({causes or 'it has no rows'}). "
            + (f"Its tests include {tests}. " if tests else "")
            + (f"Its units include {units}. " if units else "")
            + "Each row needs a drug, an effect, and a test and unit of vocab.lab or `load terms`."
        )
    return estimates[reasons == ""].assign(path=str(path))


def _drop_repeated_rows(valid_estimates: pd.DataFrame, dropped: Counter[str]) -> pd.DataFrame:
    distinct = valid_estimates.drop_duplicates(_ESTIMATE_COLUMNS)
    dropped["repeated row"] += len(valid_estimates) - len(distinct)
    conflicts = distinct[distinct.duplicated(["site", "product", "lab"])]
    if len(conflicts):
        row = conflicts.iloc[0]
        raise UserError(
            f"{row.path}, line {row.line}: a second, different effect of {row['product']} on "
            f"{row.lab}. Remove one, or add a column `site` if they come from different sites."
        )
    return distinct


def _extract_use(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return prescription counts by site and product. Patient counts are per test, so unused."""
    rows = estimates.dropna(subset=["product", "n_prescriptions"])
    use = rows.groupby(["site", "product"], as_index=False).n_prescriptions.max()
    return use.reindex(columns=_USE_COLUMNS)


def _read_use(
    path: Path, site: str, limits: ResourceLimits, encoding: str = DEFAULT_ENCODING
) -> pd.DataFrame:
    prescriptions = ColumnSpec(
        "n_prescriptions", (*PRESCRIPTION_COUNT_ALIASES, "frequency", "count")
    )
    table = read_table(
        path, [DRUG_COLUMN, prescriptions, PATIENT_COUNT_COLUMN], encoding=encoding, limits=limits
    )
    use = pd.DataFrame({name: parse_censored_numbers(table, name) for name in _USE_COLUMNS[2:]})
    if (is_invalid := ((use < 0) | (use > 2e9)).any(axis=1)).any():
        location = table.get_location(int(is_invalid.idxmax()))
        raise UserError(f"{location}: a count must be from 0 to 2,000,000,000. Correct it.")
    use = use.assign(site=site, product=list(map(unescape_formula, table.get_texts("drug"))))[
        _USE_COLUMNS
    ]
    return use.dropna(subset=["product", "n_prescriptions"]).drop_duplicates()


def _log_summary(load: Load) -> None:
    [(drug_count, test_count, site_count, copy_count, impossible_count)] = run_script(
        load.connection, "reported_effects/summarize_effects"
    ).fetchall()
    logger.info(
        f"Loaded effects now cover {drug_count:,} drugs, {test_count:,} tests and "
        f"{site_count:,} site(s)."
    )
    if copy_count:
        logger.warning(
            f"{copy_count:,} more site(s) have exactly another's estimates, which count once."
        )
    if impossible_count:
        logger.warning(
            f"{impossible_count:,} effects get no sign in `results` because of impossible sizes."
        )
