-- The current cohort's rows of meta.cohort_sketch: 4 replicas of 1,024 buckets for each kind.
-- A changed patient changes one bucket of each replica, so changed buckets never outnumber changed
-- patients. The probability that 11 patients collide in all 4 replicas, and count as 10, is under 1e-5.
INSERT INTO current_sketch
WITH result_summary AS (
    SELECT
        patient_key,
        sum(hash(hash(*COLUMNS(* EXCLUDE (patient_key))))) AS result_hash,
        epoch_us(max(measured_at)) AS last_measured_at
    FROM ehr.lab_result
    GROUP BY patient_key
),

prescription_summary AS (
    SELECT
        patient_key,
        sum(hash(hash(*COLUMNS(* EXCLUDE (patient_key))))) AS prescription_hash,
        epoch_us(max(started_at)) AS last_started_at
    FROM ehr.prescription
    GROUP BY patient_key
),

patient_text AS (
    SELECT
        concat($salt, patient_id) AS id,
        concat($salt, result_hash, ':', prescription_hash) AS content,
        concat(last_measured_at, ':', last_started_at) AS timeline
    FROM ehr.patient
    LEFT JOIN result_summary USING (patient_key)
    LEFT JOIN prescription_summary USING (patient_key)
),

-- patient: the id and every row. content: the rows alone, for exports whose ids change.
-- timeline: the id and the last dates, which a new mapping of drug names or units leaves unchanged.
patient_digest AS (
    SELECT
        unnest(['patient', 'content', 'timeline']) AS kind,
        unnest([md5_number_lower(id), md5_number_lower(content), md5_number_lower(id)]) AS bucket_hash,
        unnest([
            md5_number_upper(id || content), md5_number_upper(content), md5_number_upper(id || timeline)
        ]) >> 32 AS digest
    FROM patient_text
),

bucket_sum AS (
    SELECT kind, replica, (bucket_hash >> CAST(10 * replica AS UBIGINT)) % 1024 AS bucket, sum(digest) AS checksum
    FROM patient_digest, range(4) AS replicas (replica)
    GROUP BY ALL
)

SELECT
    CAST($cohort_digest AS VARCHAR) AS cohort_digest,
    CAST($mapping_digest AS VARCHAR) AS mapping_digest,
    kind,
    replica,
    bucket,
    coalesce(checksum, 0) AS checksum
FROM (VALUES ('patient'), ('content'), ('timeline')) AS kinds (kind)
CROSS JOIN range(4) AS replicas (replica)
CROSS JOIN range(1024) AS buckets (bucket)
LEFT JOIN bucket_sum USING (kind, replica, bucket)
ORDER BY ALL;
