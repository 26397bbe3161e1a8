-- One row per source and pair with a <= b. A source covers the entities that have a row with
-- themselves; between two of those, no row means 0. A loaded source replaces the computed
-- one of the same name.
CREATE VIEW knowledge.similarity AS
SELECT
    entity, -- drug or disease
    source, -- The source's name
    a, -- One drug or disease
    b, -- The other
    similarity -- From 0 to 1
FROM (
    SELECT entity, source, a, b, similarity FROM knowledge.loaded_similarity
    UNION ALL
    SELECT 'drug', 'chemical', a, b, similarity FROM knowledge.chemical_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'drug similarity' AND name = 'chemical')
    UNION ALL
    SELECT 'drug', 'target', a, b, similarity FROM knowledge.target_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'drug similarity' AND name = 'target')
    UNION ALL
    SELECT 'drug', 'side_effect', a, b, similarity FROM knowledge.side_effect_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'drug similarity' AND name = 'side_effect')
    UNION ALL
    SELECT 'disease', 'phenotype', a, b, similarity FROM knowledge.phenotype_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'disease similarity' AND name = 'phenotype')
    UNION ALL
    SELECT 'disease', 'ontology', a, b, similarity FROM knowledge.ontology_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'disease similarity' AND name = 'ontology')
    UNION ALL
    SELECT 'disease', 'gene', a, b, similarity FROM knowledge.gene_similarity
    WHERE NOT EXISTS (FROM knowledge.label WHERE kind = 'disease similarity' AND name = 'gene')
)
