-- OMOP's vocabulary tables as concepts, codes and links. Drug classes such as those of ATC
-- are excluded, because their descendants are many different drugs.
CREATE OR REPLACE TEMP TABLE omop_drug AS
SELECT * FROM $concept
WHERE concept_id <> '0' AND concept_name IS NOT NULL
    AND coalesce(lower(domain_id), 'drug') = 'drug'
    AND coalesce(vocabulary_id, '') NOT IN ('ATC', 'VA Class', 'ETC', 'NDFRT', 'EphMRA ATC');

CREATE OR REPLACE TEMP TABLE export_drug_concept AS
SELECT
    concept_id AS concept,
    concept_name AS name,
    CASE
        WHEN coalesce(vocabulary_id, 'RxNorm') NOT ILIKE 'RxNorm%' THEN 'product'
        WHEN lower(concept_class_id) = 'ingredient' THEN 'ingredient'
        WHEN lower(concept_class_id) = 'precise ingredient' THEN 'salt'
        WHEN lower(concept_class_id) = 'brand name' THEN 'brand'
        ELSE 'product'
    END AS kind
FROM omop_drug;

CREATE OR REPLACE TEMP TABLE export_drug_code AS
SELECT 'omop' AS code_system, concept_id AS code, concept_id AS concept FROM omop_drug
UNION ALL
SELECT lower(vocabulary_id), concept_code, concept_id FROM omop_drug
WHERE lower(vocabulary_id) IN ('rxnorm', 'ndc') AND concept_code IS NOT NULL;

CREATE OR REPLACE TEMP TABLE export_drug_link AS
WITH link (concept, part) AS (
    SELECT concept_id_1, concept_id_2 FROM $concept_relationship
    WHERE coalesce(invalid_reason, '') = '' AND relationship_id IN (
        'Maps to', 'Concept replaced by', 'RxNorm has ing', 'Consists of', 'Contains',
        'Tradename of', 'Brand name of', 'Form of', 'Quantified form of', 'Marketed form of',
        'Box of'
    )
    UNION ALL
    SELECT descendant_concept_id, ancestor_concept_id FROM $concept_ancestor
    WHERE ancestor_concept_id IN (SELECT concept FROM export_drug_concept WHERE kind = 'ingredient')
    UNION ALL
    SELECT drug_concept_id, ingredient_concept_id FROM $drug_strength
)

SELECT DISTINCT concept, part FROM link
WHERE concept <> part
    AND concept IN (SELECT concept FROM export_drug_concept)
    AND part IN (SELECT concept FROM export_drug_concept WHERE kind <> 'brand');

DROP TABLE omop_drug;
