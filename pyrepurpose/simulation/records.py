"""Simulated health records in the `csv` layout. 92,000 patients give the paper's scale."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse

from pyrepurpose.core.typing import FloatArray, IntArray
from pyrepurpose.simulation.config import SimulationConfig

PERIOD_DAYS = 1461
_FIRST_DAY = np.datetime64("2018-01-01")
_DAY = np.timedelta64(1, "D")
_PATIENTS_PER_BATCH = 20_000
_PANEL_ENDS = (13, 29, 33, 34)  # chemistry, blood count, lipids, HbA1c and the rest, in order
_PANEL_PROBABILITIES = (0.7, 0.68, 0.55, 0.5, 0.45)
_ASSAY_FAILURE_PROBABILITY = 0.01


@dataclass(frozen=True)
class _Episodes:
    """Treatment episodes, in arrays of shape (episodes,). Days count from `_FIRST_DAY`."""

    patient: IntArray
    drug: IntArray
    start: IntArray
    days: IntArray


@dataclass(frozen=True)
class _Visits:
    """Blood draws, in arrays of shape (visits,), ordered by patient and day."""

    patient: IntArray
    day: IntArray

    def find_by_patient(self, patients: IntArray) -> tuple[IntArray, IntArray]:
        """Return (index in `patients`, visit index) for every visit of each of `patients`."""
        first = np.searchsorted(self.patient, patients)
        index, offset = _expand_counts(np.searchsorted(self.patient, patients, "right") - first)
        return index, first[index] + offset


def write_records(
    directory: Path,
    config: SimulationConfig,
    patient_count: int,
    *,
    seed: int = 0,
    file_type: Literal["csv", "parquet"] = "csv",
) -> None:
    """Write `labs`, `prescriptions` and `patients` to `directory`, in bounded memory."""
    directory.mkdir(parents=True, exist_ok=True)
    open_writer = pyarrow.csv.CSVWriter if file_type == "csv" else pyarrow.parquet.ParquetWriter
    with ExitStack() as stack:
        writers = {}
        for tables in simulate_records(config, patient_count, seed=seed):
            for name, table in tables.items():
                if name not in writers:
                    path = directory / f"{name}.{file_type}"
                    writers[name] = stack.enter_context(open_writer(path, table.schema))
                writers[name].write_table(table)


def simulate_records(
    config: SimulationConfig, patient_count: int, *, seed: int = 0
) -> Iterator[dict[str, pa.Table]]:
    """Yield the three tables by name, for each batch of the `patient_count` patients."""
    for first in range(0, patient_count, _PATIENTS_PER_BATCH):
        rng = np.random.default_rng([seed, 1, first])
        count = min(_PATIENTS_PER_BATCH, patient_count - first)
        ids = pa.array([f"P{number:08d}" for number in range(first, first + count)])
        age = rng.integers(20, 86, count)
        episodes = _sample_episodes(
            rng, config, morbidity=rng.gamma(5, 0.2, count) * (0.5 + age / 105)
        )
        illness = _sample_illness_days(rng, config, episodes)
        visits = _sample_visits(rng, config, count, episodes, illness)
        noise = _sample_noise(rng, config, visits)
        measured = _sample_measurement_mask(rng, noise.shape)
        shift = noise + _sample_background(rng, config, visits, age)
        shift += (
            _build_interval_indicator(visits, episodes, *illness, config)
            @ config.biases.illness_shift
        )
        _start_after_extreme_results(rng, config, episodes, visits, noise * measured)
        episodes = _add_coprescriptions(rng, config, episodes)
        ends = episodes.start + episodes.days
        response = rng.normal(1, 0.25, count)[visits.patient, None]
        shift += response * (
            _build_interval_indicator(visits, episodes, episodes.start, ends, config)
            @ config.effects
        )
        yield {
            "labs": _build_result_table(rng, config, ids, visits, shift, measured),
            "prescriptions": _build_prescription_table(config, ids, episodes),
            "patients": pa.table(
                {"patient_id": ids, "birth_year": 2018 - age, "sex": rng.choice(["F", "M"], count)}
            ),
        }


def _expand_counts(counts: IntArray) -> tuple[IntArray, IntArray]:
    """Return each element's group and offset: (0, 0, 1) and (0, 1, 0) for `counts` (2, 1)."""
    group_index = np.repeat(np.arange(len(counts)), counts)
    return group_index, np.arange(len(group_index)) - (np.cumsum(counts) - counts)[group_index]


def _sample_episodes(
    rng: np.random.Generator, config: SimulationConfig, morbidity: FloatArray
) -> _Episodes:
    per_patient = min(7.6, len(config.drugs) / 3)
    patient = np.repeat(np.arange(len(morbidity)), rng.poisson(per_patient * morbidity))
    drug = rng.choice(
        len(config.drugs), len(patient), p=config.popularity / config.popularity.sum()
    )
    long_term = 30 * rng.integers(4, 30, len(patient))
    days = np.where(config.course_days[drug] > 0, config.course_days[drug], long_term)
    return _Episodes(patient, drug, rng.integers(0, PERIOD_DAYS, len(patient)), days)


def _sample_illness_days(
    rng: np.random.Generator, config: SimulationConfig, episodes: _Episodes
) -> tuple[IntArray, IntArray]:
    """Return each episode's day before illness onset and its last day of illness."""
    lead = rng.integers(1, config.biases.illness_lead_days[episodes.drug] + 1)
    tail = config.biases.illness_tail_days[episodes.drug] * rng.uniform(0.5, 1.5, len(lead))
    return episodes.start - lead - 1, episodes.start + tail.astype(np.int64)


def _sample_visits(
    rng: np.random.Generator,
    config: SimulationConfig,
    count: int,
    episodes: _Episodes,
    illness: tuple[IntArray, IntArray],
) -> _Visits:
    """Sample routine visits, and additional ones during illnesses and short courses."""
    routine = np.repeat(np.arange(count), 1 + rng.poisson(3.7, count))
    has_illness_visit = (np.count_nonzero(config.biases.illness_shift, axis=1) > 0)[
        episodes.drug
    ] & (rng.random(len(illness[0])) < 0.25)
    has_monitoring_visit = (config.course_days[episodes.drug] > 0) & (
        rng.random(len(has_illness_visit)) < 0.25
    )
    patient = np.concatenate(
        [routine, episodes.patient[has_illness_visit], episodes.patient[has_monitoring_visit]]
    )
    day = np.concatenate(
        [
            rng.integers(0, PERIOD_DAYS, len(routine)),
            rng.integers(illness[0] + 1, illness[1] + 1)[has_illness_visit],
            (episodes.start + rng.integers(-7, episodes.days + 1))[has_monitoring_visit],
        ]
    )
    distinct = np.unique((patient * PERIOD_DAYS + day)[(day >= 0) & (day < PERIOD_DAYS)])
    return _Visits(*np.divmod(distinct, PERIOD_DAYS))


def _sample_noise(
    rng: np.random.Generator, config: SimulationConfig, visits: _Visits
) -> FloatArray:
    """Return (visits, labs) noise of unit variance: an AR(1) process plus a skewed white term."""
    shape = (len(visits.day), len(config.labs.keys))
    persistent = rng.normal(size=shape)
    _, rank = _expand_counts(np.bincount(visits.patient))
    for index in range(1, rank.max() + 1):
        visit_index = np.flatnonzero(rank == index)
        correlation = np.exp(
            (visits.day[visit_index - 1] - visits.day[visit_index]) / config.biases.persistence_days
        )
        innovation = np.sqrt(1 - correlation**2)[:, None] * persistent[visit_index]
        persistent[visit_index] = correlation[:, None] * persistent[visit_index - 1] + innovation
    fraction = config.biases.persistent_fraction
    return (
        np.sqrt(fraction) * persistent + np.sqrt(1 - fraction) * (rng.gamma(9, size=shape) - 9) / 3
    )


def _sample_measurement_mask(rng: np.random.Generator, shape: tuple[int, ...]) -> FloatArray:
    panel = np.searchsorted(_PANEL_ENDS, np.arange(shape[1]), "right")
    ordered = rng.random((shape[0], len(_PANEL_PROBABILITIES))) < _PANEL_PROBABILITIES
    return (ordered[:, panel] & (rng.random(shape) > _ASSAY_FAILURE_PROBABILITY)).astype(float)


def _sample_background(
    rng: np.random.Generator, config: SimulationConfig, visits: _Visits, age: IntArray
) -> FloatArray:
    """Return each patient's baseline plus the drift with time and age, shape (visits, labs)."""
    level = rng.normal(0, 4 / 3, (len(age), len(config.labs.keys)))[visits.patient]
    time = (visits.day / PERIOD_DAYS - 0.5)[:, None]
    slope = config.biases.drift + config.biases.aging * ((age[visits.patient, None] - 52) / 20)
    return level + slope * time + config.biases.late_drift * np.maximum(2 * time, 0)


def _build_interval_indicator(
    visits: _Visits,
    episodes: _Episodes,
    after_day: IntArray,
    through_day: IntArray,
    config: SimulationConfig,
) -> sparse.csr_array:
    """Return a (visits, drugs) matrix: 1 where `after_day` < day <= `through_day` of an episode."""
    episode, visit = visits.find_by_patient(episodes.patient)
    is_inside = (after_day[episode] < visits.day[visit]) & (
        visits.day[visit] <= through_day[episode]
    )
    cells = (visit[is_inside], episodes.drug[episode[is_inside]])
    shape = (len(visits.day), len(config.drugs))
    return sparse.csr_array((np.ones(is_inside.sum()), cells), shape=shape).minimum(1)


def _start_after_extreme_results(
    rng: np.random.Generator,
    config: SimulationConfig,
    episodes: _Episodes,
    visits: _Visits,
    observed_noise: FloatArray,
) -> None:
    """Move each triggered start to just after the patient's first extreme result, in place."""
    biases = config.biases
    triggered = np.flatnonzero(biases.trigger_lab[episodes.drug] >= 0)
    index, visit = visits.find_by_patient(episodes.patient[triggered])
    drug = episodes.drug[triggered[index]]
    is_extreme = (
        observed_noise[visit, biases.trigger_lab[drug]] * biases.trigger_direction[drug] > 0.8
    )
    moved_episodes, first = np.unique(triggered[index[is_extreme]], return_index=True)
    delay = rng.integers(0, biases.trigger_delay_days[episodes.drug[moved_episodes]] + 1)
    episodes.start[moved_episodes] = visits.day[visit[is_extreme][first]] + delay


def _add_coprescriptions(
    rng: np.random.Generator, config: SimulationConfig, episodes: _Episodes
) -> _Episodes:
    has_partner = rng.random(len(episodes.drug)) < config.biases.partner_probability[episodes.drug]
    rows = np.concatenate([np.arange(len(has_partner)), np.flatnonzero(has_partner)])
    drug = np.concatenate([episodes.drug, config.biases.partner[episodes.drug[has_partner]]])
    return _Episodes(episodes.patient[rows], drug, episodes.start[rows], episodes.days[rows])


def _build_result_table(
    rng: np.random.Generator,
    config: SimulationConfig,
    ids: pa.Array,
    visits: _Visits,
    shift: FloatArray,
    measured: FloatArray,
) -> pa.Table:
    labs = config.labs
    visit, lab = np.nonzero(measured)
    value = np.clip(labs.mean + labs.within_sd * shift, labs.possible_low, labs.possible_high)[
        visit, lab
    ]
    is_entry_error = rng.random(len(value)) < config.biases.impossible_fraction
    value[is_entry_error] = rng.choice([-1.0, 9_999_999.0], is_entry_error.sum())
    return pa.table(
        {
            "patient_id": ids.take(visits.patient[visit]),
            "date": _FIRST_DAY + visits.day[visit] * _DAY,
            "test": pa.array(labs.keys).take(lab),
            "value": value.round(4),
            "unit": pa.array(labs.units).take(lab),
        }
    )


def _build_prescription_table(
    config: SimulationConfig, ids: pa.Array, episodes: _Episodes
) -> pa.Table:
    """Split each episode into consecutive fills of 30 or 90 days."""
    supply = np.where(episodes.start % 3 == 0, 30, 90)
    episode, refill = _expand_counts(-(-episodes.days // supply))
    elapsed = refill * supply[episode]
    start = episodes.start[episode] + elapsed
    table = pa.table(
        {
            "patient_id": ids.take(episodes.patient[episode]),
            "drug": pa.array(config.drugs).take(episodes.drug[episode]),
            "start_date": _FIRST_DAY + start * _DAY,
            "days_supply": np.minimum(supply[episode], episodes.days[episode] - elapsed),
        }
    )
    return table.filter(start < PERIOD_DAYS)
