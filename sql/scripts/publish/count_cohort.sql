-- The current cohort's rows of meta.cohort_count, and an empty table for sketch_cohort.sql.
CREATE TEMP TABLE current_count AS
SELECT
    CAST($cohort_digest AS VARCHAR) AS cohort_digest,
    CAST($mapping_digest AS VARCHAR) AS mapping_digest,
    entity,
    md5($salt || name) AS name_digest,
    n_patients
FROM (
    SELECT 'drug' AS entity, drug AS name, n_patients FROM results.drug_use
    UNION ALL
    SELECT 'test', lab, n_patients FROM results.lab_fit
)
WHERE n_patients IS NOT NULL;

CREATE TEMP TABLE current_sketch AS FROM meta.cohort_sketch WHERE false;
