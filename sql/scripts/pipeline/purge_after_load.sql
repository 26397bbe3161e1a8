-- The keys of temp.purge_candidate that no remaining input or vocabulary has.
CREATE TEMP TABLE orphan_drug AS
SELECT drug FROM purge_candidate
EXCEPT (
    SELECT drug FROM ehr.prescription
    UNION SELECT drug FROM vocab.drug
    UNION SELECT unnest(string_split(drug, '/')) FROM vocab.drug_synonym
    UNION SELECT drug FROM vocab.control
    UNION SELECT drug FROM knowledge.drug
    UNION SELECT drug FROM knowledge.loaded_control
    UNION SELECT unnest([drug] || string_split(drug, '/')) FROM knowledge.reported_effect
    UNION SELECT unnest([drug] || string_split(drug, '/')) FROM knowledge.reported_use
    UNION SELECT entity_key FROM knowledge.label
    UNION SELECT drug FROM results.drug_use WHERE EXISTS (FROM meta.spark_input)
);

DELETE FROM vocab.drug_name WHERE drug IN (FROM orphan_drug) AND method = 'own spelling';

UPDATE results.drug_effect_diagnostic SET detail = NULL
WHERE detail IS NOT NULL AND EXISTS (FROM orphan_drug AS orphan WHERE contains(detail, orphan.drug));
