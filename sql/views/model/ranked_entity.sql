-- One row per drug or disease that the ranking scores: DDR's, and those with a laboratory score.
CREATE VIEW model.ranked_entity AS
SELECT
    entity, -- drug or disease
    name -- Its key
FROM model.ddr_entity
UNION
SELECT 'drug', drug FROM results.lab_score
UNION
SELECT 'disease', disease FROM results.lab_score
