-- One row per pair that the models may learn from: those of every set not marked for evaluation only.
CREATE VIEW model.training_indication AS
SELECT DISTINCT
    drug, -- The drug's key
    disease -- The disease's key
FROM knowledge.indication
WHERE NOT evaluation_only
