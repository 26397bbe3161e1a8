-- Attribute the names that the load resolved (temp.new_drug_name, absent without any) to its export.
CREATE TEMP TABLE IF NOT EXISTS new_drug_name AS FROM vocab.drug_name WHERE false;

INSERT INTO ehr.drug_source_name
SELECT DISTINCT $source, name FROM new_drug_name ORDER BY name;
