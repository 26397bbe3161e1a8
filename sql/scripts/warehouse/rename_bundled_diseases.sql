-- Apply the user's disease terms to newly installed bundled rows. A key that the user made a
-- synonym is no longer a key, and a synonym to which the user gave a descriptor is no longer a synonym.
DELETE FROM vocab.disease
WHERE origin = 'bundled' AND disease IN (SELECT name FROM vocab.disease_name WHERE origin = 'user');

DELETE FROM vocab.disease_name
WHERE origin = 'bundled' AND name IN (SELECT disease FROM vocab.disease WHERE origin = 'user' AND mesh_id IS NOT NULL);

UPDATE vocab.disease_name AS bundled_name SET disease = user_name.disease
FROM vocab.disease_name AS user_name
WHERE bundled_name.origin = 'bundled' AND user_name.origin = 'user' AND bundled_name.disease = user_name.name;
