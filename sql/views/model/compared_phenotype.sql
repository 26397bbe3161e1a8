-- One row per compared disease and phenotype. The two sources share no terms, so one is used:
-- the symptom network if it is loaded, else HPO.
CREATE VIEW model.compared_phenotype AS
SELECT
    disease, -- The disease's key
    phenotype, -- A MeSH symptom or an HPO term
    n_mentions -- Articles that mention both; 1 for HPO
FROM knowledge.phenotype
JOIN knowledge.compared ON entity = 'disease' AND entity_key = disease
WHERE source = 'hsdn' OR NOT EXISTS (SELECT 1 FROM knowledge.phenotype AS loaded WHERE loaded.source = 'hsdn')
