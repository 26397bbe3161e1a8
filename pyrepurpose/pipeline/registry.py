"""Every stage of `refresh` and `evaluate`. The planner orders them by their inputs and outputs."""

from pyrepurpose.analysis.ddr import stage as ddr
from pyrepurpose.analysis.disease_signs import stage as disease_signs
from pyrepurpose.analysis.drug_effects import stage as drug_effects
from pyrepurpose.analysis.evaluation import stage as evaluation
from pyrepurpose.analysis.lab_score import stage as lab_score
from pyrepurpose.analysis.pooling import stage as pooling
from pyrepurpose.analysis.ranking import stage as ranking
from pyrepurpose.analysis.similarity import stage as similarity
from pyrepurpose.spark import stage as spark
from pyrepurpose.warehouse.stage import Stage

STAGES: tuple[Stage, ...] = (
    *disease_signs.STAGES,
    *pooling.STAGES,
    *drug_effects.STAGES,
    *spark.STAGES,
    *lab_score.STAGES,
    *similarity.STAGES,
    *ddr.STAGES,
    *ranking.STAGES,
    *evaluation.STAGES,
)
