-- Apply the key changes that temp.new_disease_term implies to the rows of `load knowledge`, and
-- return them as (old_key, new_key).
CREATE OR REPLACE TEMP TABLE renamed_disease AS
WITH key_change AS (
    SELECT existing.disease AS old_key, new_disease_term.disease AS new_key
    FROM knowledge.disease_identifier AS existing JOIN new_disease_term ON identifier = mesh_id
    UNION ALL
    SELECT existing.disease AS old_key, new_disease_term.disease AS new_key
    FROM vocab.disease AS existing JOIN new_disease_term USING (mesh_id)
    UNION ALL
    SELECT name, disease FROM new_disease_term WHERE name IS NOT NULL
)

SELECT old_key, min(new_key) AS new_key FROM key_change WHERE old_key <> new_key GROUP BY old_key;

UPDATE knowledge.disease_identifier SET disease = new_key FROM renamed_disease WHERE disease = old_key;
UPDATE knowledge.adverse_disease SET disease = new_key FROM renamed_disease WHERE disease = old_key;
UPDATE knowledge.phenotype SET disease = new_key FROM renamed_disease WHERE disease = old_key;
UPDATE knowledge.disease_term SET disease = new_key FROM renamed_disease WHERE disease = old_key;
UPDATE knowledge.disease_gene SET disease = new_key FROM renamed_disease WHERE disease = old_key;
UPDATE knowledge.published_indication SET disease = new_key FROM renamed_disease WHERE disease = old_key;

UPDATE vocab.disease_name SET disease = new_key FROM renamed_disease WHERE disease = old_key AND origin = 'knowledge';

DELETE FROM vocab.disease WHERE origin = 'knowledge' AND disease IN (SELECT old_key FROM renamed_disease);

DELETE FROM vocab.disease_name
WHERE origin = 'knowledge' AND name IN (SELECT disease FROM new_disease_term WHERE mesh_id IS NOT NULL);

SELECT old_key, new_key FROM renamed_disease ORDER BY old_key;
