-- Delete one load of similarities or indications.
DELETE FROM knowledge.label WHERE kind = $kind AND name = $name;
DELETE FROM knowledge.loaded_similarity WHERE entity || ' similarity' = $kind AND source = $name;
DELETE FROM knowledge.loaded_indication WHERE $kind = 'indications' AND name = $name;
