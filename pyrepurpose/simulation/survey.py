"""A survey in CDC's layout with planted disease effects, confounded by age and by treatment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.core.typing import BoolArray, FloatArray
from pyrepurpose.ingest.nhanes.cycles import read_cycles

type DiseaseShifts = Mapping[str, Mapping[str, float]]

CYCLES = ("2013-2014", "2015-2016")
STRATA_PER_CYCLE = 15
MEDICINES = ("atorvastatin", "lisinopril", "metformin", "allopurinol")
_PROPHYLACTIC_MEDICINE = "atorvastatin"  # given to cases regardless of their tests
_FASTING_TABLE = "TRIGLY"
_TABLE_BY_PREFIX = {
    "MC": "MCQ",
    "DIQ": "DIQ",
    "BPQ": "BPQ",
    "KIQ": "KIQ_U",
    "OSQ": "OSQ",
    "BPX": "BPX",
    "BMX": "BMX",
    "URX": "ALB_CR",
    "LBXS": "BIOPRO",
    "LBXGH": "GHB",
    "LBXTC": "TCHOL",
    "LBDHD": "HDL",
    "LBXTR": _FASTING_TABLE,
    "LBDLDL": _FASTING_TABLE,
    "LBXT": "THYROD",
    "LBXHSCRP": "HSCRP",
    "LB": "CBC",
}


def write_survey(
    directory: Path,
    effects: DiseaseShifts,
    *,
    participant_count: int = 12_000,
    seed: int = 0,
    prevalence: float = 0.12,
    treatment: bool = True,
) -> None:
    """Write two cycles of transport files, with every bundled test and the diseases of `effects`.

    `effects` gives disease -> test -> shift of the untreated value, in `vocab.lab.typical_sd`.
    Prevalence rises with age, and every test drifts with age. With `treatment`, half
    of all cases take a statin, and half take any of the other MEDICINES that opposes their shifts.
    """
    rng = np.random.default_rng(seed)
    participants = _sample_participants(rng, participant_count)
    odds = np.exp((participants["RIDAGEYR"].to_numpy() - 50) / 25)
    cases = {
        name: rng.random(participant_count) < prevalence * odds / odds.mean() for name in effects
    }
    changes = _read_bundled_table("nhanes/drug_class").merge(
        _read_bundled_table("nhanes/treatment_effect")
    )
    changes = changes[changes["ingredient"].isin(MEDICINES)]
    users = {
        medicine: treatment
        & (rng.random(participant_count) < _get_use_probability(medicine, changes, effects, cases))
        for medicine in MEDICINES
    }
    tables: dict[str, dict[str, FloatArray]] = defaultdict(dict)
    for variable, values in (
        *_sample_answers(rng, cases),
        *_sample_results(rng, participants, effects, cases, users, changes),
    ):
        table = next(t for prefix, t in _TABLE_BY_PREFIX.items() if variable.startswith(prefix))
        tables[table][variable] = values
    frames = {name: participants[["SEQN"]].assign(**columns) for name, columns in tables.items()}
    fasting = frames[_FASTING_TABLE].assign(WTSAF2YR=2 * participants["WTMEC2YR"])
    frames[_FASTING_TABLE] = fasting[rng.random(participant_count) < 0.5]
    frames |= {"DEMO": participants, "RXQ_RX": _build_prescriptions(participants, users)}
    for cycle in (read_cycles()[name] for name in CYCLES):
        (directory / cycle.name).mkdir(parents=True, exist_ok=True)
        members = participants["SEQN"][participants["SDDSRVYR"] == cycle.release]
        for table, frame in frames.items():
            name = cycle.pattern.format(table)
            write_transport(
                frame[frame["SEQN"].isin(members)], directory / cycle.name / f"{name}.xpt"
            )


def write_transport(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` to `path` as a SAS transport (XPT) file."""
    pyreadstat.write_xport(frame, path, table_name=path.stem[:8], file_format_version=5)


def _read_bundled_table(table: str) -> pd.DataFrame:
    return pd.read_csv(DATA_DIRECTORY / f"{table}.csv")


def _sample_participants(rng: np.random.Generator, count: int) -> pd.DataFrame:
    cycle = np.arange(count) * len(CYCLES) // count
    return pd.DataFrame(
        {
            "SEQN": np.arange(1, count + 1),
            "SDDSRVYR": np.array([read_cycles()[name].release for name in CYCLES])[cycle],
            "RIAGENDR": rng.integers(1, 3, count),
            "RIDAGEYR": rng.integers(20, 81, count),
            "RIDRETH1": rng.integers(1, 6, count),
            "WTMEC2YR": rng.lognormal(10, 0.4, count).round(2),
            "SDMVSTRA": cycle * STRATA_PER_CYCLE + rng.integers(1, STRATA_PER_CYCLE + 1, count),
            "SDMVPSU": rng.integers(1, 3, count),
        }
    )


def _get_use_probability(
    medicine: str, changes: pd.DataFrame, effects: DiseaseShifts, cases: Mapping[str, BoolArray]
) -> FloatArray:
    intended_changes = changes[(changes["ingredient"] == medicine) & changes["is_intended"]]
    indicated = [
        cases[disease]
        for disease, shifts in effects.items()
        if medicine == _PROPHYLACTIC_MEDICINE
        or any(
            shifts.get(change.lab, 0) * change.percent_change < 0
            for change in intended_changes.itertuples()
        )
    ]
    return np.where(np.any(indicated, axis=0), 0.5, 0.05)


def _sample_answers(
    rng: np.random.Generator, cases: Mapping[str, BoolArray]
) -> Iterable[tuple[str, FloatArray]]:
    questions = _read_bundled_table("nhanes/question").astype(str).query("yes_answers != 'none'")
    for disease, is_case in cases.items():
        disease_questions = questions[questions["disease"] == disease]
        if disease_questions.empty:
            raise ValueError(f"The survey has no question about {disease}.")
        question = disease_questions.iloc[-1]
        questions = questions[questions["variable"] != question["variable"]]
        yes, no = (float(question[codes].split()[-1]) for codes in ("yes_answers", "no_answers"))
        is_unknown = rng.random(len(is_case)) < 0.005
        yield question["variable"], np.select([is_unknown, is_case], [9, yes], no)


def _sample_results(
    rng: np.random.Generator,
    participants: pd.DataFrame,
    effects: DiseaseShifts,
    cases: Mapping[str, BoolArray],
    users: Mapping[str, BoolArray],
    changes: pd.DataFrame,
) -> Iterable[tuple[str, FloatArray]]:
    variables = _read_bundled_table("nhanes/lab_variable").drop_duplicates("lab")
    labs = variables.merge(_read_bundled_table("vocab/lab"))
    if unknown := {lab for shifts in effects.values() for lab in shifts} - set(labs["lab"]):
        raise ValueError(f"The survey does not measure {', '.join(sorted(unknown))}.")
    count = len(participants)
    sampling_unit = np.unique(
        2 * participants["SDMVSTRA"] + participants["SDMVPSU"], return_inverse=True
    )[1]
    for lab in labs.itertuples():
        # Skewed tests lie close to zero, so their drift is scaled down.
        shift_scale = min(1, lab.typical_value / lab.typical_sd / 2)
        shift = shift_scale * (
            rng.choice([-0.25, 0.25]) * (participants["RIDAGEYR"].to_numpy() - 50) / 20
            + rng.normal(0, 0.1) * (participants["RIAGENDR"].to_numpy() - 1.5)
            + rng.normal(0, 0.05, sampling_unit.max() + 1)[sampling_unit]
        )
        for disease, shifts in effects.items():
            shift += cases[disease] * shifts.get(lab.lab, 0)
        mean = np.maximum(lab.typical_value + shift * lab.typical_sd, lab.typical_value / 20)
        variance = (0.95 * lab.typical_sd) ** 2
        values = rng.gamma(mean**2 / variance, variance / mean)
        for change in changes[changes["lab"] == lab.lab].itertuples():
            dose = users[change.ingredient] * rng.uniform(0.6, 1.4, count)
            values *= 1 + dose * change.percent_change / 100
        values = values.clip(lab.possible_low, lab.possible_high)
        values = values.round(2 - int(np.floor(np.log10(lab.typical_sd))))
        yield lab.variable, np.where(rng.random(count) < 0.03, np.nan, values)


def _build_prescriptions(
    participants: pd.DataFrame, users: Mapping[str, BoolArray]
) -> pd.DataFrame:
    groups = {name.upper(): flags for name, flags in users.items()}
    groups[""] = ~np.any(list(users.values()), axis=0)
    return pd.concat(
        participants.loc[flags, ["SEQN"]].assign(RXDUSE=1 if name else 2, RXDDRUG=name)
        for name, flags in groups.items()
    ).sort_values(["SEQN", "RXDDRUG"])
