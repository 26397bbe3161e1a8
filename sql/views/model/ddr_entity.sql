-- One row per drug or disease that DDR scores: it has a training indication, or is in a similarity source
-- that covers an entity with one. A source without such an entity uses other identifiers and predicts nothing.
CREATE VIEW model.ddr_entity AS
WITH labeled AS (
    SELECT 'drug' AS entity, drug AS name FROM model.training_indication
    UNION
    SELECT 'disease', disease FROM model.training_indication
),

covered AS (
    SELECT entity, source, a AS name FROM knowledge.similarity WHERE a = b
),

linked_source AS (
    SELECT entity, source FROM covered JOIN labeled USING (entity, name)
)

SELECT
    entity, -- drug or disease
    name -- Its key
FROM covered
SEMI JOIN linked_source USING (entity, source)
UNION
SELECT entity, name FROM labeled
