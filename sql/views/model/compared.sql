-- One row per drug or disease that gets computed similarities: medicines; MeSH diseases that have
-- a gene or both a phenotype and an ontology term; and those in the training indications.
CREATE VIEW model.compared AS
WITH scope AS (SELECT value = 'all' AS includes_all FROM meta.setting WHERE key = 'knowledge_scope'),

annotation AS (
    SELECT disease, 'phenotype' AS aspect FROM knowledge.phenotype
    UNION SELECT disease, 'ontology' FROM knowledge.disease_term
    UNION SELECT disease, 'gene' FROM knowledge.disease_gene
),

mesh_disease AS (SELECT disease FROM knowledge.disease_identifier WHERE system = 'mesh'),

selected AS (
    SELECT 'drug' AS entity, drug AS entity_key FROM knowledge.drug, scope
    WHERE is_medicine OR includes_all
        OR drug IN (SELECT drug FROM knowledge.indication WHERE NOT evaluation_only)
    UNION ALL
    SELECT 'disease', disease FROM annotation, scope
    GROUP BY disease, includes_all
    HAVING includes_all
        OR disease IN (SELECT disease FROM knowledge.indication WHERE NOT evaluation_only)
        OR disease IN (SELECT disease FROM vocab.disease WHERE origin <> 'knowledge')
        OR (
            (disease IN (SELECT disease FROM mesh_disease) OR NOT EXISTS (SELECT 1 FROM mesh_disease))
            AND (
                bool_or(aspect = 'gene')
                OR count(*) >= (SELECT least(count(DISTINCT loaded.aspect), 2) FROM annotation AS loaded)
            )
        )
)

SELECT
    entity, -- drug or disease
    entity_key -- The drug's or disease's key
FROM selected
