-- One row per known treatment in each named set. A loaded set replaces the public one of the
-- same name.
CREATE VIEW knowledge.indication AS
SELECT DISTINCT
    indication_set, -- The set's name
    drug, -- The drug's key
    disease, -- The disease's key
    evaluation_only -- Whether the set is kept out of training
FROM (
    SELECT indication_set, drug, disease, evaluation_only
    FROM knowledge.published_indication
    WHERE indication_set NOT IN (SELECT indication_set FROM knowledge.loaded_indication)
    UNION ALL
    SELECT pair.indication_set, drug.entity_key AS drug, disease.entity_key AS disease, pair.evaluation_only
    FROM knowledge.loaded_indication AS pair
    JOIN knowledge.label AS drug
        ON drug.kind = 'indications' AND drug.name = pair.name
        AND drug.entity = 'drug' AND drug.label = pair.drug_label
    JOIN knowledge.label AS disease
        ON disease.kind = 'indications' AND disease.name = pair.name
        AND disease.entity = 'disease' AND disease.label = pair.disease_label
)
