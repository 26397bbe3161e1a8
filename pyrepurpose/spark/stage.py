"""The stages of the Spark engine. Importing this module does not import PySpark."""

from dataclasses import replace

from pyrepurpose.analysis.drug_effects.stage import DRUG_EFFECTS_STAGE, SPARK_LOAD_KIND
from pyrepurpose.warehouse.stage import Stage, StageContext

# The tables with which `load ehr` maps drugs, tests and units. Every worker gets a copy.
TERM_TABLES = (
    "vocab.drug",
    "vocab.drug_code",
    "vocab.drug_concept",
    "vocab.drug_link",
    "vocab.drug_synonym",
    "vocab.drug_word",
    "vocab.lab",
    "vocab.lab_code",
    "vocab.lab_unit",
    "vocab.lab_unit_name",
)


def _run_fingerprint(context: StageContext) -> None:
    from pyrepurpose.spark.driver import store_input_fingerprints

    store_input_fingerprints(context, TERM_TABLES)


def _run_drug_effects(context: StageContext) -> None:
    from pyrepurpose.spark.driver import estimate_effects_on_spark

    estimate_effects_on_spark(context, TERM_TABLES, SPARK_LOAD_KIND)


STAGES = [
    Stage(
        name="records on spark",
        run=_run_fingerprint,
        reads=TERM_TABLES,
        writes=("meta.spark_input",),
        settings=("spark_master", "spark_records"),
        engine="spark",
        has_external_input=True,
    ),
    # `meta.spark_input` covers the content of the records and the terms. The spark_* settings are
    # deliberately undeclared: another location, master or partition size needs no new fit.
    replace(
        DRUG_EFFECTS_STAGE,
        run=_run_drug_effects,
        reads=(*DRUG_EFFECTS_STAGE.reads, "meta.spark_input"),
        engine="spark",
    ),
]
