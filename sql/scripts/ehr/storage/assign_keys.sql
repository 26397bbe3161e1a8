-- Reassign the keys of every export's patients, so that they do not depend on the order of loading.
-- `staged_id` is NULL for the patients of other exports, and `old_key` for those of $source.
CREATE TEMP TABLE keyed_patient AS
SELECT *, CAST(row_number() OVER (ORDER BY source, patient_id) AS INTEGER) AS patient_key
FROM (
    SELECT source, patient_id, birth_year, sex, patient_key AS old_key, CAST(NULL AS VARCHAR) AS staged_id
    FROM ehr.patient
    WHERE source <> $source
    UNION ALL
    SELECT
        $source,
        $id_prefix || k.id,
        -- Conflicting rows give NULL.
        CASE WHEN min(p.birth_year) = max(p.birth_year) THEN min(p.birth_year) END,
        CASE WHEN min(p.sex) = max(p.sex) THEN min(p.sex) END,
        NULL,
        k.id
    FROM kept_patient AS k
    LEFT JOIN validated_patient AS p ON p.id = k.id
    GROUP BY k.id
);

CREATE TEMP TABLE new_patient AS SELECT staged_id, patient_key FROM keyed_patient WHERE staged_id IS NOT NULL;

-- `drug_index` starts at 1. Integers sort faster than text.
CREATE TEMP TABLE indexed_drug AS
SELECT drug, CAST(row_number() OVER (ORDER BY drug) AS INTEGER) AS drug_index
FROM (SELECT drug FROM product_ingredient UNION SELECT drug FROM ehr.prescription);
