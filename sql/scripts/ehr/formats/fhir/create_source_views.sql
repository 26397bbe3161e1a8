-- FHIR, after typing. create_staging.sql describes the source views, and match_doses.sql `drug_entry`.

CREATE TEMP VIEW drug_entry AS
SELECT
    o.* EXCLUDE (entry_type, medication, display),
    p.* EXCLUDE (medication, display),
    o.started_at_text AS time_text,
    o.ended_at_text AS end_text,
    o.entry_type IS NOT DISTINCT FROM 'ongoing' AS is_ongoing,
    o.entry_type IS NOT DISTINCT FROM 'dose' AS is_dose,
    CASE WHEN coalesce(o.status, 'unknown') IN ('active', 'completed', 'stopped', 'unknown') THEN coalesce(
        o.ended_at,
        try(o.started_at + to_days(CAST(o.days_supply * (1 + coalesce(o.refills, 0)) AS INTEGER))),
        o.started_at
    ) END AS covered_until
FROM raw_order AS o
JOIN fhir_product AS p ON p.medication = o.medication AND p.display IS NOT DISTINCT FROM o.display;

-- The months and years in which an exposure starts or ends. A result dated only to such a period may
-- precede or follow the change.
CREATE TEMP TABLE exposure_change AS
SELECT DISTINCT patient_id, unnest([strftime(changed_at, '%Y'), strftime(changed_at, '%Y-%m')]) AS partial_date
FROM (
    SELECT patient_id, unnest([started_at, covered_until]) AS changed_at
    FROM drug_entry
    WHERE exclusion_reason IS NULL AND covered_until IS NOT NULL
        AND patient_id IN (SELECT patient_id FROM raw_observation WHERE partial_date IS NOT NULL)
);

CREATE TEMP VIEW source_lab AS
SELECT
    o.* EXCLUDE (partial_date, exclusion_reason),
    o.measured_at_text AS time_text,
    coalesce(
        o.exclusion_reason,
        CASE WHEN c.patient_id IS NOT NULL THEN 'dated only to a month or year in which exposure changes' END
    ) AS exclusion_reason
FROM raw_observation AS o
LEFT JOIN exposure_change AS c ON c.patient_id = o.patient_id AND c.partial_date = o.partial_date;

CREATE TEMP TABLE source_patient AS
SELECT id AS patient_id, birthDate AS birth, gender AS sex FROM resource WHERE resourceType = 'Patient';
