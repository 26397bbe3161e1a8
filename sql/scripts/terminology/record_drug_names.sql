-- Merge temp.new_drug_name into vocab.drug_name. A source name keeps the keys from other loads, such as
-- those of its other routes, unless it was unknown then or now matches a synonym of the user.
DELETE FROM vocab.drug_name AS existing
WHERE EXISTS (
    SELECT 1 FROM new_drug_name AS incoming
    WHERE incoming.name = existing.name AND (
        incoming.drug = existing.drug
        OR incoming.method = 'user''s synonym'
        OR (existing.method = 'own spelling' AND incoming.method <> 'own spelling')
    )
);

INSERT INTO vocab.drug_name
SELECT name, drug, min(method) FROM new_drug_name GROUP BY name, drug ORDER BY name, drug;
