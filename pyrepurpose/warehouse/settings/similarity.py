"""Settings of the computed similarities."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting


@dataclass(frozen=True)
class SimilaritySettings:
    """Each description is also stored in `meta.setting`."""

    knowledge_scope: str = define_setting(
        "established",
        "Which drugs and diseases get computed similarities: established medicines and well-"
        "annotated diseases, or all, including experimental compounds and rare subtypes.",
        choices=("established", "all"),
    )
    genes_per_disease: int = define_setting(
        10,
        "The number of a disease's highest-scoring genes that the gene similarity uses.",
        value_range=(1, 1_000),
    )
