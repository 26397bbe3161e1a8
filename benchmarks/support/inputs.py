"""Simulate every input: DIRECTORY PATIENTS DRUGS SEED. Run it in its own process."""

import sys
from pathlib import Path

import numpy as np

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.knowledge import write_knowledge
from pyrepurpose.simulation.records import write_records
from pyrepurpose.simulation.survey import write_survey

DISEASES = (
    "asthma",
    "congestive heart failure",
    "coronary heart disease",
    "heart attack",
    "stroke",
    "type 2 diabetes",
)

if __name__ == "__main__":
    directory, (patients, drugs, seed) = Path(sys.argv[1]), map(int, sys.argv[2:])
    config, rng = create_simulation_config(drugs, seed=seed), np.random.default_rng(seed)
    write_records(directory / "records", config, patients, seed=seed, file_type="parquet")
    shifts = {
        disease: dict.fromkeys(rng.choice(config.labs.keys, 8).tolist(), 0.4)
        for disease in DISEASES
    }
    write_survey(directory / "survey", shifts, seed=seed)
    groups = {"drug_groups": rng.integers(0, 30, drugs).tolist(), "disease_groups": [0, 1, 2] * 2}
    write_knowledge(directory, config.drugs, DISEASES, **groups, source_count=1, seed=seed)
