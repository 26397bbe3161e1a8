"""Read the scores and reference sets to evaluate, and write the evaluation's tables."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from pyrepurpose.analysis.evaluation.baselines import score_by_popularity
from pyrepurpose.analysis.evaluation.cross_validation import FALSE_POSITIVE_RATES, SplitResult
from pyrepurpose.analysis.evaluation.leave_disease_out import HeldOutDiseaseList
from pyrepurpose.analysis.evaluation.reference_sets import (
    LABORATORY_PAIRS,
    REFERENCE_METRICS,
    ReferenceTask,
    iter_reference_tasks,
)
from pyrepurpose.analysis.metrics import compute_mean_interval
from pyrepurpose.analysis.ranking.tables import SCORE_TABLES
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.terminology.lookup import find_key
from pyrepurpose.warehouse.matrices import ENTITIES, Axes, read_indicator_matrix, read_pairs
from pyrepurpose.warehouse.sql import (
    Connection,
    bind_parameters,
    fetch_column,
    fetch_rows,
    has_rows,
)
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

_DEFAULT_HELD_OUT_DISEASE_COUNT = 5
_ABLATION_METRICS = (("auc", None), ("precision", 20))
_REFERENCE_NAMES_QUERY = "SELECT DISTINCT reference FROM model.reference_pair ORDER BY 1"
_REFERENCE_PAIRS_SUBQUERY = "(FROM model.reference_pair WHERE reference = $reference)"


def sample_axes(connection: Connection, max_size: int, seed: int) -> Axes:
    """Return up to `max_size` of the drugs, and of the diseases, that have an indication."""
    axes = Axes.from_pair_table(connection, "results.known_indication")
    if max(axes.shape) > max_size:
        logger.warning(
            f"Cross-validating on a sample of at most {max_size} of the {axes.shape[0]} drugs and "
            f"{axes.shape[1]} diseases, which understates accuracy. See `cv_max_size`."
        )
    rng = np.random.default_rng(seed)
    drugs, diseases = (
        sorted(rng.permutation(axes.get_keys(entity))[:max_size].tolist()) for entity in ENTITIES
    )
    return Axes(drugs, diseases)


def read_prescription_baseline(connection: Connection, axes: Axes) -> dict[str, FloatArray]:
    """Return the drugs' prescription counts as scores by method; empty if none is loaded."""
    counts = dict(fetch_rows(connection, "SELECT drug, n_prescriptions FROM results.drug_use"))
    column = np.array([[counts.get(drug, 0)] for drug in axes.drugs], np.float32)
    return {"prescription count": np.broadcast_to(column, axes.shape)} if counts else {}


def resolve_held_out_diseases(
    connection: Connection, setting: str, axes: Axes, indication_matrix: FloatArray
) -> list[int]:
    """Return the indices in `axes.diseases` that the `leave_out_diseases` `setting` selects."""
    names = [name.strip() for name in setting.split(";") if name.strip()]
    if names == ["all"]:
        return list(range(len(axes.diseases)))
    if not names:
        by_drug_count = np.argsort(-indication_matrix.sum(axis=0), kind="stable")
        return by_drug_count[:_DEFAULT_HELD_OUT_DISEASE_COUNT].tolist()
    keys = {find_key(connection, "disease", name, "results.known_indication") for name in names}
    return sorted(map(axes.diseases.index, keys))


def read_reference_tasks(
    connection: Connection, axes: Axes, indication_matrix: FloatArray
) -> list[ReferenceTask]:
    """Return the tasks of every set in `model.reference_pair`."""
    has_lab_score = read_indicator_matrix(connection, axes, "results.lab_score") > 0
    reference_sets = []
    for reference in fetch_column(connection, _REFERENCE_NAMES_QUERY):
        subquery = bind_parameters(_REFERENCE_PAIRS_SUBQUERY, reference=reference)
        reference_sets.append((reference, read_indicator_matrix(connection, axes, subquery) > 0))
    return list(iter_reference_tasks(reference_sets, indication_matrix, has_lab_score))


def iter_method_scores(
    connection: Connection, axes: Axes, indication_matrix: FloatArray
) -> Iterator[tuple[str, FloatArray]]:
    """Yield the name and score matrix of each stored method, then of each baseline."""
    for method, table in (SCORE_TABLES | {"ddr": "results.ddr_score"}).items():
        if has_rows(connection, table):
            yield method, read_pairs(connection, axes, table, fill_value=0)
    if indication_matrix.any():
        yield "popularity", score_by_popularity(indication_matrix)
    yield from read_prescription_baseline(connection, axes).items()
    yield "chance", np.zeros(axes.shape)


def write_cross_validation(
    connection: Connection, experiment: str, results: Sequence[SplitResult], fold_count: int
) -> None:
    """Write the means over `results` to `model.cross_validation` and `results.roc_point`."""
    for method, metrics in results[0].metrics.items():
        rows = []
        for metric in metrics:
            values = np.array([result.metrics[method][metric] for result in results])
            # Repeats reuse the same indications, so they do not narrow the interval.
            interval = compute_mean_interval(values, independent_count=fold_count)
            rows.append((experiment, method, *metric, *interval, len(values)))
        insert_rows(connection, "model.cross_validation", rows)
        mean_rates = np.mean([result.true_positive_rates[method] for result in results], axis=0)
        points = zip(FALSE_POSITIVE_RATES, mean_rates, strict=True)
        insert_rows(
            connection, "results.roc_point", ((experiment, method, *point) for point in points)
        )


def write_weight_spread(connection: Connection, results: Sequence[SplitResult]) -> None:
    """Write the distribution of DDR's weights over `results`. An unselected source counts as 0."""
    rows = []
    for key in sorted({key for result in results for key in result.source_weights}):
        weights = np.array([result.source_weights.get(key, 0.0) for result in results])
        rows.append(
            (*key, weights.mean(), weights.std(), weights.min(), weights.max(), len(weights))
        )
    insert_rows(connection, "results.source_weight_spread", rows)


def write_held_out_disease(
    connection: Connection, axes: Axes, disease_index: int, drugs: HeldOutDiseaseList
) -> None:
    """Write the list of one disease to `results.leave_disease_out`."""
    entries = zip(drugs.drug_index, drugs.ranks, drugs.scores, drugs.is_known, strict=True)
    insert_rows(
        connection,
        "results.leave_disease_out",
        ((axes.diseases[disease_index], axes.drugs[index], *values) for index, *values in entries),
    )


def write_reference_metrics(
    connection: Connection, axes: Axes, task: ReferenceTask, method: str, metrics: FloatArray
) -> None:
    """Write the means of `metrics`, from `task.compute_metrics`, to `results.evaluation`.

    For the laboratory pairs, also write each disease's values.
    """
    key = (task.experiment, task.reference, method)
    rows: list[tuple[object, ...]] = []
    for (name, k), values in zip(REFERENCE_METRICS, metrics.T, strict=True):
        upper_bound = np.inf if name == "fold enrichment" else 1
        interval = compute_mean_interval(values, bounds=(0, upper_bound))
        rows.append((*key, None, name, k, *interval, len(values)))
        if task.experiment == LABORATORY_PAIRS:
            rows += [
                (*key, axes.diseases[index], name, k, value, None, None, 1)
                for index, value in zip(task.disease_indices, values, strict=True)
            ]
    insert_rows(connection, "results.evaluation", rows)


def write_evidence_value(
    connection: Connection, task: ReferenceTask, evidence: str, gains: FloatArray
) -> None:
    """Write `results.evidence_value`. `gains` is the metrics with minus without `evidence`."""
    key, rows = (task.experiment, task.reference, evidence), []
    for metric in _ABLATION_METRICS:
        values = gains[:, REFERENCE_METRICS.index(metric)]
        gain, lower, upper = compute_mean_interval(values, bounds=(-1, 1))
        rows.append((*key, *metric, gain, lower, upper, len(values), _classify_gain(lower, upper)))
    insert_rows(connection, "results.evidence_value", rows)


def _classify_gain(lower_limit: float | None, upper_limit: float | None) -> str:
    if (lower_limit or 0) > 0:
        return "helps"
    return "harms" if (upper_limit or 0) < 0 else "adds nothing measurable"
