"""The stages that compute the three drug similarities and the three disease similarities."""

from pyrepurpose.warehouse.stage import Stage, StageContext

_REQUIRES_KNOWLEDGE = {"knowledge.source": "no public sources are loaded (`load knowledge`)"}


def _run_chemical_similarity(context: StageContext) -> None:
    from pyrepurpose.analysis.similarity import measures, tables

    drugs, bits = tables.read_fingerprint_profiles(context.connection)
    tables.write_source(context.connection, "chemical", drugs, measures.compute_tanimoto(bits))


def _run_target_similarity(context: StageContext) -> None:
    query = "SELECT DISTINCT drug, sequence, 1 FROM model.compared_target"
    _run_protein_similarity(context, "target", query)


def _run_side_effect_similarity(context: StageContext) -> None:
    from pyrepurpose.analysis.similarity import measures, tables

    query = "SELECT DISTINCT drug, side_effect, 1 FROM knowledge.side_effect"
    profiles = tables.read_profiles(context.connection, query)
    similarity = measures.compute_tanimoto(profiles.matrix)
    tables.write_source(context.connection, "side_effect", profiles.keys, similarity)


def _run_phenotype_similarity(context: StageContext) -> None:
    from pyrepurpose.analysis.similarity import measures, tables

    profiles = tables.read_profiles(context.connection, "FROM model.compared_phenotype")
    similarity = measures.compute_tfidf_cosine(profiles.matrix)
    tables.write_source(context.connection, "phenotype", profiles.keys, similarity)


def _run_ontology_similarity(context: StageContext) -> None:
    from pyrepurpose.analysis.similarity import measures, tables

    query = "SELECT disease, ancestor, 1 FROM model.compared_ancestor"
    profiles = tables.read_profiles(context.connection, query)
    probability, term_count = tables.read_term_probabilities(context.connection, profiles.features)
    similarity = measures.compute_resnik(profiles.matrix, probability, term_count)
    tables.write_source(context.connection, "ontology", profiles.keys, similarity)


def _run_gene_similarity(context: StageContext) -> None:
    query = "SELECT DISTINCT disease, sequence, 1 FROM model.compared_gene"
    _run_protein_similarity(context, "gene", query)


def _run_protein_similarity(context: StageContext, source: str, query: str) -> None:
    from pyrepurpose.analysis.similarity import cache, measures, tables

    connection = context.connection
    profiles = tables.read_protein_profiles(connection, source, query)
    scores = cache.get_alignment_scores(connection, profiles.features, context.limits.thread_count)
    similarity = measures.compute_mean_alignment(profiles.matrix, scores)
    tables.write_source(connection, source, profiles.keys, similarity)


STAGES = [
    Stage(
        "drugs and diseases to compare",
        materializes={"knowledge.compared": "model.compared"},
        requires=_REQUIRES_KNOWLEDGE,
    ),
    Stage(
        "chemical similarity",
        run=_run_chemical_similarity,
        writes=("knowledge.chemical_similarity",),
        requires=_REQUIRES_KNOWLEDGE
        | {"model.compared_structure": "no structures are loaded (DrugCentral)"},
        optional_modules=("CDPL",),
    ),
    Stage(
        "target similarity",
        run=_run_target_similarity,
        writes=("knowledge.target_similarity",),
        requires=_REQUIRES_KNOWLEDGE
        | {"model.compared_target": "no targets with UniProt sequences are loaded"},
        optional_modules=("pyopal",),
    ),
    Stage(
        "side effect similarity",
        run=_run_side_effect_similarity,
        writes=("knowledge.side_effect_similarity",),
        requires=_REQUIRES_KNOWLEDGE
        | {"knowledge.side_effect": "no side effects are loaded (SIDER)"},
    ),
    Stage(
        "phenotype similarity",
        run=_run_phenotype_similarity,
        writes=("knowledge.phenotype_similarity",),
        requires=_REQUIRES_KNOWLEDGE
        | {"model.compared_phenotype": "no phenotypes are loaded (HSDN or HPO)"},
    ),
    Stage(
        "ontology similarity",
        run=_run_ontology_similarity,
        reads=("knowledge.ontology_ancestor",),
        writes=("knowledge.ontology_similarity",),
        requires=_REQUIRES_KNOWLEDGE | {"model.compared_ancestor": "no Disease Ontology is loaded"},
    ),
    Stage(
        "gene similarity",
        run=_run_gene_similarity,
        writes=("knowledge.gene_similarity",),
        requires=_REQUIRES_KNOWLEDGE
        | {"model.compared_gene": "no disease genes with UniProt sequences are loaded"},
        optional_modules=("pyopal",),
    ),
]
