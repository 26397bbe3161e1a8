"""Fill a database from simulated inputs, in one run."""

import logging
from functools import partial
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.logging import suppress_logging
from pyrepurpose.ingest.controls import load_controls
from pyrepurpose.ingest.ehr.load import load_records
from pyrepurpose.ingest.knowledge.user_data import load_indications, load_similarity
from pyrepurpose.ingest.nhanes.load import load_nhanes
from pyrepurpose.pipeline.run import start_run
from pyrepurpose.pipeline.runner import recompute_stale_stages
from pyrepurpose.simulation.demo import write_demo
from pyrepurpose.warehouse.connection import create_temp_directory
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.outdated import DEMO_COMMAND
from pyrepurpose.warehouse.simulated import erase_data, is_simulated
from pyrepurpose.warehouse.sql import has_rows

logger = logging.getLogger(__name__)


def run_demo(path: Path, *, limits: ResourceLimits) -> None:
    """Simulate, load, refresh and evaluate at `path`. Raise if it holds real data."""
    with start_run(path, DEMO_COMMAND, limits=limits) as run:
        if is_simulated(run.connection):
            erase_data(run.connection)
        elif has_rows(run.connection, "meta.run"):
            raise UserError(
                f"{path} holds your own data, which the demo would replace. "
                "Give it another file: `pyrepurpose --db demo.duckdb demo`."
            )
        logger.info(
            "Simulating and loading a survey, health records, similarities and indications."
        )
        inputs = write_demo(create_temp_directory(run.connection))
        create_load = partial(Load, run.connection, limits=limits)
        with suppress_logging():
            load_nhanes(create_load("nhanes"), inputs.survey)
            load_records(create_load("ehr"), inputs.records)
            load_controls(create_load("controls"), inputs.controls)
            for name, file in inputs.knowledge.drug_similarities.items():
                load_similarity(create_load("drug similarity", name), file, "drug")
            for name, file in inputs.knowledge.disease_similarities.items():
                load_similarity(create_load("disease similarity", name), file, "disease")
            load_indications(create_load("indications"), inputs.knowledge.indications)
        recompute_stale_stages(run, {"refresh", "evaluate"})
