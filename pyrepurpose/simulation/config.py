"""The parameters of simulated health records: true drug effects and sources of bias."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

MIN_EFFECT_SD, MAX_EFFECT_SD = 0.15, 0.9  # in within-patient standard deviations


@dataclass(frozen=True)
class LabDistributions:
    """The distribution of each test, in its standard unit. Arrays have shape (labs,)."""

    keys: list[str]
    units: list[str]
    mean: FloatArray
    within_sd: FloatArray
    possible_low: FloatArray
    possible_high: FloatArray


@dataclass(frozen=True)
class BiasParameters:
    """Sources of bias. Shifts are in within-patient standard deviations; zero means no bias."""

    drift: FloatArray  # (labs,) over the whole period
    late_drift: FloatArray  # (labs,) added in its second half
    aging: FloatArray  # (labs,) more drift for each 20 years of age
    persistent_fraction: float  # of the noise's variance, which is serially correlated
    persistence_days: float
    partner: IntArray  # (drugs,) the drug that is often started with it
    partner_probability: FloatArray  # (drugs,)
    trigger_lab: IntArray  # (drugs,) the test whose extreme result starts it, or -1
    trigger_direction: FloatArray  # (drugs,)
    trigger_delay_days: IntArray  # (drugs,) at most this long from that result to the start
    illness_shift: FloatArray  # (drugs, labs) of the illness during which it is started
    illness_lead_days: IntArray  # (drugs,) at most this long from onset to the start
    illness_tail_days: IntArray  # (drugs,) about this long from the start to recovery
    impossible_fraction: float  # of results


@dataclass(frozen=True)
class SimulationConfig:
    """The drugs, tests, true effects and biases of a simulated cohort."""

    drugs: list[str]
    labs: LabDistributions
    popularity: FloatArray  # (drugs,)
    course_days: IntArray  # (drugs,) 0 for long-term drugs
    effects: FloatArray  # (drugs, labs), in within-patient standard deviations
    biases: BiasParameters

    def get_planted_effects(self) -> dict[tuple[str, str], float]:
        """Return the nonzero true effects by (drug, test), in the test's standard unit."""
        return {
            (self.drugs[drug], self.labs.keys[lab]): float(
                self.effects[drug, lab] * self.labs.within_sd[lab]
            )
            for drug, lab in zip(*np.nonzero(self.effects), strict=True)
        }


def generate_drug_names(count: int, prefix: str = "sim") -> list[str]:
    """Return `count` sorted names with `prefix` that no vocabulary has."""
    syllables = ["".join(pair) for pair in product("bdfklmnprstvz", "aeiou")]
    base = len(syllables)
    codes = (index * 7919 % base**3 for index in range(count))
    return sorted(
        prefix + "".join(syllables[code // base**digit % base] for digit in range(3))
        for code in codes
    )


def create_simulation_config(
    drugs: int | Sequence[str] = 392,
    labs: Sequence[str] | None = None,
    *,
    effects: Mapping[str, Mapping[str, float]] | None = None,
    biased: bool = True,
    seed: int = 0,
) -> SimulationConfig:
    """Draw the parameters of a cohort.

    Args:
        drugs: The drug names, or how many to generate.
        labs: The test keys. The default is the first paper's 35.
        effects: By drug and test, the effect in within-patient standard deviations.
            The default is a random sparse matrix.
        biased: Whether the records have confounding, drift and entry errors.
        seed: Fixes every draw.
    """
    rng = np.random.default_rng([seed, 0])
    names = generate_drug_names(drugs) if isinstance(drugs, int) else list(drugs)
    distributions = _read_lab_distributions(labs)
    shape = (len(names), len(distributions.keys))
    # At the paper's scale the rarest drug has about 1,000 patients, as in the paper.
    popularity = rng.permutation(np.arange(1, len(names) + 1) ** -0.9) + 0.028
    course_days = np.where(rng.random(len(names)) < 0.3, rng.integers(5, 22, len(names)), 0)
    course_days[0] = 0
    planted = _sample_sparse_shifts(
        rng, shape, max(0.04, 0.5 / shape[1]), MIN_EFFECT_SD, MAX_EFFECT_SD
    )
    if effects is not None:
        planted = np.array(
            [[effects.get(drug, {}).get(lab, 0.0) for lab in distributions.keys] for drug in names]
        )
    biases = _sample_biases(rng, planted, course_days > 0, strength=float(biased))
    return SimulationConfig(names, distributions, popularity, course_days, planted, biases)


def _read_lab_distributions(keys: Sequence[str] | None) -> LabDistributions:
    with (DATA_DIRECTORY / "vocab" / "lab.csv").open(encoding="utf-8") as file:
        lab_rows = {row["lab"]: row for row in csv.DictReader(file)}
    keys = list(keys or (key for key, row in lab_rows.items() if row["in_paper"] == "true"))
    mean, sd, possible_low, possible_high = (
        np.array([float(lab_rows[key][column]) for key in keys])
        for column in ("typical_value", "typical_sd", "possible_low", "possible_high")
    )
    within_sd = 0.6 * np.minimum(sd, (mean - possible_low) / 6)  # avoids clipping at the minimum
    return LabDistributions(
        keys, [lab_rows[key]["unit"] for key in keys], mean, within_sd, possible_low, possible_high
    )


def _sample_sparse_shifts(
    rng: np.random.Generator, shape: tuple[int, int], density: float, low: float, high: float
) -> FloatArray:
    return (
        (rng.random(shape) < density) * rng.choice([-1, 1], shape) * rng.uniform(low, high, shape)
    )


def _sample_biases(
    rng: np.random.Generator, effects: FloatArray, is_course: BoolArray, strength: float
) -> BiasParameters:
    drug_count, lab_count = len(effects), effects.shape[1]
    is_given_in_illness = rng.random(drug_count) < strength * np.where(is_course, 0.7, 0.1)
    is_triggered = ~is_course & ~is_given_in_illness & (rng.random(drug_count) < strength * 0.5)
    # Half of the triggered drugs treat the test that triggers them; the others' test is random.
    strongest_lab = np.abs(effects).argmax(axis=1)
    trigger_lab = np.where(
        rng.random(drug_count) < 0.5, strongest_lab, rng.integers(0, lab_count, drug_count)
    )
    trigger_effect = effects[np.arange(drug_count), trigger_lab]
    has_partner = rng.random(drug_count) < strength * 0.15
    partner = np.arange(drug_count)
    for is_member in (is_course, ~is_course):
        partner[is_member] = rng.permutation(partner[is_member])
    illness = _sample_sparse_shifts(
        rng, (drug_count, lab_count), rng.uniform(0.1, 0.25), 0.3, rng.uniform(1, 2)
    )
    drift, late_drift, aging = rng.normal(0, strength, (3, lab_count))
    return BiasParameters(
        drift=drift * rng.uniform(0.2, 0.6),
        late_drift=late_drift * 0.2,
        aging=aging * 0.2,
        persistent_fraction=strength * rng.uniform(0.2, 0.6),
        persistence_days=rng.uniform(30, 300),
        partner=partner,
        partner_probability=np.where(has_partner, rng.uniform(0.3, 0.9, drug_count), 0),
        trigger_lab=np.where(is_triggered, trigger_lab, -1),
        trigger_direction=np.where(trigger_effect > 0, -1.0, 1.0),
        trigger_delay_days=rng.integers(0, rng.integers(10, 50), drug_count),
        illness_shift=is_given_in_illness[:, None] * illness,
        illness_lead_days=np.exp(rng.uniform(np.log(2), np.log(45), drug_count)).astype(np.int64),
        illness_tail_days=np.exp(rng.uniform(np.log(5), np.log(60), drug_count)).astype(np.int64),
        impossible_fraction=strength * rng.uniform(1e-4, 1e-3),
    )
