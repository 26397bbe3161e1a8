"""Simulate every input of the demo, from groups of drugs that treat groups of diseases."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyrepurpose.simulation.config import create_simulation_config, generate_drug_names
from pyrepurpose.simulation.knowledge import SimulatedKnowledge, write_knowledge
from pyrepurpose.simulation.records import write_records
from pyrepurpose.simulation.survey import write_survey

# Diseases that move the same tests, with the direction of each.
_GROUPS = (
    (("type 2 diabetes", "liver disease"), {"glucose": 1, "hba1c": 1, "alt": 1}),
    (
        ("heart attack", "coronary heart disease", "stroke", "angina"),
        {"ldl": 1, "cholesterol": 1, "hdl": -1},
    ),
    (("asthma", "psoriasis"), {"eosinophils": 1, "leukocytes": 1}),
    (("congestive heart failure", "hypertension"), {"sodium": -1, "rdw": 1}),
    (("kidney disease", "gout"), {"urea_nitrogen": 1, "potassium": 1}),
    (("anemia", "cancer"), {"hemoglobin": -1, "albumin": -1}),
)
_DRUGS_PER_GROUP, _PATIENT_COUNT = 12, 12_000
_OPPOSITION_PROBABILITY = 0.6  # that a drug opposes one shift of its diseases


@dataclass(frozen=True)
class DemoInputs:
    """The paths of the demo's inputs, and its drug and disease keys."""

    survey: Path
    records: Path
    controls: Path
    knowledge: SimulatedKnowledge
    drugs: list[str]
    diseases: list[str]


def write_demo(directory: Path, seed: int = 0) -> DemoInputs:
    """Write a survey, records, knowledge and controls to `directory`."""
    rng = np.random.default_rng(seed)
    drugs = generate_drug_names(_DRUGS_PER_GROUP * len(_GROUPS))
    drug_groups = (rng.permutation(len(drugs)) % len(_GROUPS)).tolist()
    disease_groups = {name: group for group, (names, _) in enumerate(_GROUPS) for name in names}
    shifts = {
        disease: {lab: sign * rng.uniform(0.3, 0.9) for lab, sign in _GROUPS[group][1].items()}
        for disease, group in disease_groups.items()
    }
    labs = [lab for _, signature in _GROUPS for lab in signature]
    effects = {}
    for drug, group in zip(drugs, drug_groups, strict=True):
        side_effect = {labs[rng.integers(len(labs))]: rng.uniform(-0.6, 0.6)}
        effects[drug] = side_effect | {
            lab: -sign * rng.uniform(0.3, 0.9)
            for lab, sign in _GROUPS[group][1].items()
            if rng.random() < _OPPOSITION_PROBABILITY
        }

    write_survey(directory / "survey", shifts, seed=seed)
    config = create_simulation_config(drugs, labs, effects=effects, seed=seed)
    write_records(directory / "records", config, _PATIENT_COUNT, seed=seed, file_type="parquet")
    knowledge = write_knowledge(
        directory / "knowledge",
        drugs,
        list(shifts),
        drug_groups=drug_groups,
        disease_groups=list(disease_groups.values()),
        listed_fraction=0.4,
        seed=seed,
    )
    controls = ["drug,lab,direction"]
    for drug in drugs:  # one positive and one negative control
        strongest_lab = max(effects[drug], key=lambda lab: abs(effects[drug][lab]))
        controls.append(f"{drug},{strongest_lab},{np.sign(effects[drug][strongest_lab]):.0f}")
        controls.append(f"{drug},{rng.choice([lab for lab in labs if lab not in effects[drug]])},0")
    (directory / "controls.csv").write_text("\n".join(controls), encoding="utf-8")
    paths = (directory / "survey", directory / "records", directory / "controls.csv")
    return DemoInputs(*paths, knowledge, drugs, list(shifts))
