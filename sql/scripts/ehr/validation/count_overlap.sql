-- For each other export: the patient count of the smaller of it and the new export $source, and how many of
-- the new export's patients share an id or their records with it.
--
-- Records are compared by a digest of each patient's first five, so that a copy is found after its
-- ids were changed or later rows were added. Fewer records can be equal by chance, so they count
-- only under the same id.
WITH record AS (
    SELECT patient_key, CAST(measured_at AS DATE) AS day, hash(lab, day, round(value, 3)) AS digest
    FROM ehr.lab_result
    UNION ALL
    SELECT patient_key, CAST(started_at AS DATE) AS day, hash(drug, day) AS digest
    FROM ehr.prescription
),

first_record AS (
    SELECT patient_key, min_by(digest, (day, digest), 5) AS digests FROM record GROUP BY patient_key
),

patient AS MATERIALIZED (
    SELECT
        p.source,
        if(p.source = 'default', p.patient_id, p.patient_id[length(p.source) + 2:]) AS id,
        hash(f.digests, CASE WHEN list_unique(f.digests) < 5 THEN id END) AS digest
    FROM ehr.patient AS p
    JOIN first_record AS f ON f.patient_key = p.patient_key
),

new_patient AS (FROM patient WHERE source = $source)

SELECT
    source,
    least(count(*), (SELECT count(*) FROM new_patient)) AS patient_count,
    count(*) FILTER (id IN (SELECT n.id FROM new_patient AS n)) AS shared_id_count,
    count(DISTINCT digest) FILTER (digest IN (SELECT n.digest FROM new_patient AS n)) AS duplicate_count
FROM patient
WHERE source <> $source
GROUP BY source
ORDER BY source
