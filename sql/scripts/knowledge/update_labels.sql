-- Apply temp.new_key to the labels of users' files and to the similarities stored under them.
CREATE OR REPLACE TEMP TABLE changed_key AS
SELECT entity, name AS source, entity_key AS old_key, new_key
FROM knowledge.label JOIN new_key USING (entity, label)
WHERE kind <> 'indications'
QUALIFY bool_or(entity_key <> new_key) OVER (PARTITION BY kind, name);

UPDATE knowledge.loaded_similarity AS pair
SET a = least(key_a.new_key, key_b.new_key), b = greatest(key_a.new_key, key_b.new_key)
FROM changed_key AS key_a, changed_key AS key_b
WHERE key_a.entity = pair.entity AND key_a.source = pair.source AND key_a.old_key = pair.a
    AND key_b.entity = pair.entity AND key_b.source = pair.source AND key_b.old_key = pair.b
    AND (key_a.old_key <> key_a.new_key OR key_b.old_key <> key_b.new_key);

UPDATE knowledge.label SET entity_key = new_key.new_key
FROM new_key
WHERE new_key.entity = label.entity AND new_key.label = label.label;

UPDATE vocab.drug_name SET drug = new_key, method = 'label of a loaded file'
FROM new_key
WHERE entity = 'drug' AND label = name AND drug <> new_key;

-- A label is unmatched if other data on its entity is loaded and none of it has the label's key.
DELETE FROM meta.unmapped WHERE kind IN ('indications', 'drug similarity', 'disease similarity');

INSERT INTO meta.unmapped
WITH key_use AS (
    SELECT kind, name, entity, entity_key FROM knowledge.label
    UNION
    SELECT 'knowledge', '', 'drug', drug FROM knowledge.drug
    UNION
    SELECT 'knowledge', '', 'disease', disease FROM knowledge.disease_identifier
),

matchable_entity AS (
    SELECT entity FROM key_use GROUP BY entity
    HAVING count(DISTINCT row(kind, name)) > 1 AND bool_or(kind <> 'indications')
),

unshared_key AS (SELECT entity, entity_key FROM key_use GROUP BY ALL HAVING count(*) = 1)

SELECT kind, name, entity, label, 'in no other loaded file; kept as ' || entity_key, 1
FROM knowledge.label JOIN matchable_entity USING (entity) JOIN unshared_key USING (entity, entity_key);
