-- The user's disease terms are stored in vocab.user_term, like the terms of the other vocabularies.
INSERT INTO vocab.user_term (kind, name, table_name, cells, place)
SELECT 'diseases', 'default', table_name, cells, 'an earlier `load diseases`'
FROM (
    SELECT
        'vocab.disease' AS table_name,
        CASE
            WHEN mesh_id IS NULL THEN json_object('disease', disease)
            ELSE json_object('disease', disease, 'mesh_id', mesh_id)
        END AS cells
    FROM vocab.disease WHERE origin = 'user'
    UNION ALL
    SELECT 'vocab.disease_name', json_object('name', name, 'disease', disease)
    FROM vocab.disease_name WHERE origin = 'user'
) AS disease_term;
