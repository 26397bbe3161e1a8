-- One row per set of indications that the lists are evaluated against, and pair in it.
CREATE VIEW model.reference_pair AS
SELECT
    indication_set AS reference, -- The set's name; training is all the training sets together
    drug, -- The drug's key
    disease -- The disease's key
FROM knowledge.indication
WHERE
    evaluation_only
    OR (SELECT count(DISTINCT indication_set) FROM knowledge.indication AS other WHERE NOT other.evaluation_only) > 1
UNION
SELECT 'training', drug, disease FROM model.training_indication
