"""Compare the relations and settings that each stage queries with those that it declares."""

import re
from dataclasses import replace

import pytest

from pyrepurpose.pipeline import runner
from pyrepurpose.pipeline.planner import Planner
from pyrepurpose.pipeline.registry import STAGES
from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.records import write_records
from pyrepurpose.simulation.survey import write_survey
from pyrepurpose.warehouse.definitions import get_upstream_views, load_views
from pyrepurpose.warehouse.sql import fetch_rows

RELATIONS = "SELECT table_schema || '.' || table_name FROM information_schema.tables"
LOCAL_STAGES = [stage.name for stage in STAGES if stage.engine != "spark"]
# Caches, state that the stage maintains itself, and inputs of warnings. None decides a result.
EXEMPT_INPUTS = {
    "disease signs": {"nhanes.file_variable", "the SQL of nhanes.term_variable"},
    "drug effects": {"meta.input_file", "meta.attrition", "meta.unmapped", "meta.outdated_load"},
    "ranking": {"meta.last_ranking"},
    "chemical similarity": {"knowledge.fingerprint"},
    "target similarity": {"knowledge.alignment", "knowledge.aligned_sequence"},
    "gene similarity": {"knowledge.alignment", "knowledge.aligned_sequence"},
}


class SettingsRecorder:
    """A proxy of `Settings` that records which keys are read."""

    __slots__ = ("_settings", "accessed_keys")

    def __init__(self, settings):
        self._settings, self.accessed_keys = settings, set()

    def __getattr__(self, key):
        self.accessed_keys.add(key)
        return getattr(self._settings, key)


def extract_dependencies(connection, sql):
    """Return the fingerprint keys of every relation and setting that `sql` reads."""
    sql = re.sub(r"--.*", "", sql).replace('"', "")
    relations = {
        name for (name,) in fetch_rows(connection, RELATIONS) if re.search(rf"\b{name}\b", sql)
    }
    setting_keys = set(re.findall(r"\bkey = '(\w+)'", sql))
    for view in get_upstream_views(*relations):
        relations |= view.relations
        setting_keys |= view.settings
    return {
        f"the SQL of {name}" if name in load_views() else name
        for name in relations - {"meta.setting"}
    } | {f"setting {key}" for key in setting_keys}


@pytest.fixture(scope="module")
def undeclared_inputs(create_cli, knowledge_directory, tmp_path_factory):
    """Run every stage with the query log on. Map each to the inputs that its fingerprint lacks."""
    directory, cli = tmp_path_factory.mktemp("inputs"), create_cli()
    drugs = ["aspirin", "ibuprofen", "metformin", "albuterol", "atenolol", "allopurinol"]
    effects = {drug: {"glucose": (-1) ** index, "ldl": 0.8} for index, drug in enumerate(drugs)}
    write_records(
        directory / "ehr", create_simulation_config(drugs, ["glucose", "ldl"], effects=effects), 400
    )
    shifts = {"asthma": {"glucose": 1}, "gout": {"ldl": 1}, "hypertension": {"ldl": -1}}
    write_survey(directory / "nhanes", shifts, participant_count=2000)
    (directory / "effects.csv").write_text("drug,lab,effect,se\nmetformin,glucose,-9,1\n")
    cli("load", "knowledge", knowledge_directory)
    cli("load", "nhanes", directory / "nhanes")
    cli("load", "effects", directory / "effects.csv")
    undeclared = {}
    run_stage = runner._run_stage

    def run_stage_with_log(stage, context):
        connection, settings = context.connection, SettingsRecorder(context.settings)
        connection.execute(
            "CALL truncate_duckdb_logs(); CALL enable_logging('QueryLog', storage='memory')"
        )
        try:
            run_stage(stage, replace(context, settings=settings))
        finally:
            connection.execute("CALL disable_logging()")
            queries = [
                query for (query,) in fetch_rows(connection, "SELECT message FROM duckdb_logs")
            ]
            dependencies = extract_dependencies(connection, "\n".join(queries))
            assert dependencies, "the query log is empty"
            dependencies |= {f"setting {key}" for key in settings.accessed_keys}
            declared = Planner(connection, context.settings).compute_fingerprint(stage).keys()
            undeclared.setdefault(stage.name, set()).update(dependencies - declared)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "_run_stage", run_stage_with_log)
        cli("refresh", "--set", "ddr_iterations=1")  # drug effects from the loaded effects
        cli("load", "ehr", directory / "ehr")
        changes = ["cv_folds=2", "adjacent_differences=on", "leave_out_diseases=asthma"]
        cli("evaluate", *(part for change in changes for part in ("--set", change)))
    return undeclared


@pytest.mark.parametrize("stage_name", LOCAL_STAGES)
def test_stage_reads_only_declared_inputs(undeclared_inputs, stage_name):
    assert undeclared_inputs[stage_name] - EXEMPT_INPUTS.get(stage_name, set()) == set()
