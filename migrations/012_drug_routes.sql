-- What decides whether a product is the systemic drug, and whether a word is an ingredient.
ALTER TABLE vocab.drug ADD COLUMN local_routes VARCHAR;
COMMENT ON COLUMN vocab.drug.local_routes IS 'Of oral and rectal, the routes by which it acts locally. The first is the suffix of their key';
ALTER TABLE vocab.drug ADD COLUMN has_local_form BOOLEAN;
COMMENT ON COLUMN vocab.drug.has_local_form IS 'False when it has no drops, sprays or solutions for the eye, ear, nose or skin';
ALTER TABLE vocab.drug ADD COLUMN counter_ions VARCHAR;
COMMENT ON COLUMN vocab.drug.counter_ions IS 'Drugs other than sodium that it forms salts with, such as potassium for losartan';
ALTER TABLE vocab.drug ADD COLUMN is_antiallergic BOOLEAN;
COMMENT ON COLUMN vocab.drug.is_antiallergic IS 'True when its products may have the word allergy in their names';
