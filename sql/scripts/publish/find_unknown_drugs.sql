-- Drug keys that occur in no vocabulary and no user file. They are free text from the records, and
-- may identify a patient. Known keys are an allow-list, because vocab.drug_name has no rows
-- for records on Spark, and in format 10 does not mark the unknown part of a combination.
CREATE TEMP TABLE unknown_drug AS
WITH known_drug AS (
    SELECT drug FROM vocab.drug
    UNION SELECT unnest([drug] || string_split(drug, '/')) FROM vocab.drug_synonym
    UNION SELECT replace(lower(name), '/', '-') FROM vocab.drug_concept WHERE kind = 'ingredient'
    UNION SELECT drug FROM knowledge.drug
    UNION SELECT drug FROM knowledge.indication
    UNION SELECT entity_key FROM knowledge.label WHERE entity = 'drug'
    UNION SELECT name FROM model.ddr_entity WHERE entity = 'drug'
    UNION SELECT drug FROM knowledge.loaded_control
    UNION SELECT drug FROM knowledge.reported_effect
    UNION SELECT drug FROM knowledge.reported_use
    UNION
    -- Ingredients of an OMOP export's own vocabulary, which is not stored.
    SELECT drug FROM vocab.drug_name
    WHERE method IN ('OMOP concept', 'RxNorm id', 'NDC') OR starts_with(method, 'loaded vocabulary')
    GROUP BY drug
    HAVING NOT bool_or(name IN (SELECT term FROM meta.unmapped WHERE term_type = 'drug' AND term IS NOT NULL))
),

-- A local form's key is its ingredient's, followed by the route in parentheses.
result_drug AS (
    SELECT drug, regexp_extract(drug, '^(.+) \(([a-z ]+)\)$', ['ingredient', 'route']) AS parts
    FROM (
        SELECT drug FROM results.drug_use
        UNION SELECT drug FROM results.drug_effect
        UNION SELECT drug FROM paper.drug_effect
        UNION SELECT drug FROM results.lab_score
    )
)

SELECT drug
FROM result_drug
WHERE NOT $is_simulated
    AND drug NOT IN (FROM known_drug)
    AND NOT (
        parts.ingredient IN (FROM known_drug)
        AND parts.route IN (SELECT role FROM vocab.drug_word WHERE role IS NOT NULL)
    );
