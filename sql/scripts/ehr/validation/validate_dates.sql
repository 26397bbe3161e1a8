-- Date validation shared by results and prescriptions. An event at or after $future_start is invalid.

CREATE TEMP TABLE patient_birth AS
WITH resolved AS (
    SELECT
        p.patient_id,
        -- A two-digit year is the latest one that is not after the patient's first event.
        CASE WHEN b.has_short_year
            AND b.birth_year > year(least(f.first_day, CAST($future_start AS TIMESTAMP))) THEN 100 ELSE 0
        END AS year_offset,
        b.birth_year - year_offset AS birth_year,
        CAST(b.birth_date - to_years(year_offset) AS DATE) AS birth_date
    FROM staged_patient AS p
    JOIN parsed_birth AS b ON b.birth = p.birth
    LEFT JOIN first_event AS f ON f.patient_id = p.patient_id
)

SELECT
    patient_id,
    -- Conflicting rows give NULL.
    CASE WHEN min(birth_year) = max(birth_year) THEN CAST(min(birth_year) AS INTEGER) END AS birth_year,
    CASE WHEN min(birth_year) = max(birth_year) THEN min(birth_date) END AS birth_date
FROM resolved
-- A placeholder or future birth is unknown, and is no reason to drop the patient's rows.
WHERE birth_year BETWEEN 1800 AND least(year(CAST($future_start AS TIMESTAMP)), 2299)
    AND coalesce(birth_date NOT IN ('1800-01-01', '1899-12-30', '1899-12-31', '1900-01-01', '1901-01-01'), true)
GROUP BY patient_id;

-- The reason to drop a row for its date, or NULL. `birth_year` and `birth_date` come from patient_birth.
CREATE TEMP MACRO get_date_error(timestamp_value, unparsed_text, birth_year, birth_date := NULL) AS
    CASE
        WHEN timestamp_value IS NULL AND unparsed_text IS NOT NULL THEN 'the date cannot be read'
        WHEN timestamp_value IS NULL THEN 'no date'
        WHEN is_placeholder_date(timestamp_value) THEN 'an impossible date'
        WHEN timestamp_value >= CAST($future_start AS TIMESTAMP) THEN 'a date in the future'
        -- One day of margin, since the event and the birth may be in different time zones.
        WHEN timestamp_value < coalesce(CAST(birth_date AS DATE), make_date(birth_year, 1, 1)) - 1
            THEN 'a date before birth'
    END;
