-- `validated_lab` gives each staged result of the export $source its first drop reason, or NULL.

-- `lab_index` starts at 0. Integers sort faster than text.
CREATE TEMP TABLE indexed_lab AS
SELECT lab, CAST(row_number() OVER (ORDER BY lab) - 1 AS UINTEGER) AS lab_index
FROM (SELECT lab FROM vocab.lab UNION SELECT lab FROM ehr.lab_result);

CREATE TEMP TABLE mapped_test AS
SELECT
    m.*,
    s.staged_count,
    s.test_id,
    n.lab_index,
    l.possible_low,
    l.possible_high,
    e.low AS mislabeled_low,
    e.high AS mislabeled_high,
    CASE
        WHEN m.lab IS NULL AND coalesce(m.code, m.test) IS NULL THEN 'no test named'
        WHEN m.lab IS NULL THEN 'unknown test'
        WHEN m.lab = 'none' THEN 'a test left out by the user'
    END AS drop_reason
FROM ehr.lab_mapping AS m
JOIN staged_test AS s
    ON (s.system, s.code, s.test, s.specimen, s.unit)
        IS NOT DISTINCT FROM (m.system, m.code, m.test, m.specimen, m.unit)
LEFT JOIN vocab.lab AS l ON l.lab = m.lab
LEFT JOIN indexed_lab AS n ON n.lab = m.lab
LEFT JOIN mislabeled_test AS e ON e.test_id = s.test_id
WHERE m.source = $source;

CREATE TEMP VIEW validated_lab AS
SELECT
    s.patient_id,
    s.measured_at,
    s.measured_at_offset,
    s.measured_at_has_time,
    s.time_text,
    s.value_text,
    t.test_id,
    t.lab,
    t.lab_index,
    s.value * t.factor + t.shift AS standard_value,
    coalesce(
        s.exclusion_reason,
        t.drop_reason,
        CASE WHEN s.patient_id IS NULL THEN 'no patient id' END,
        get_date_error(s.measured_at, s.time_text, b.birth_year, birth_date := b.birth_date),
        CASE
            WHEN s.value_error IS NOT NULL THEN s.value_error
            WHEN t.factor IS NULL AND t.unit IS NULL THEN 'no unit'
            WHEN t.factor IS NULL THEN 'unknown unit'
            WHEN standard_value < t.possible_low OR standard_value > t.possible_high
                OR NOT isfinite(standard_value) THEN 'an impossible value'
            -- The scale limits are for adults, and newborns exceed them.
            WHEN year(s.measured_at) <= b.birth_year + 1 THEN NULL
            WHEN s.value BETWEEN t.mislabeled_low AND t.mislabeled_high OR e.test_id IS NOT NULL
                THEN 'on another scale than its unit'
        END
    ) AS drop_reason
FROM parsed_lab AS s
JOIN mapped_test AS t
    ON t.system IS NOT DISTINCT FROM s.system AND t.code IS NOT DISTINCT FROM s.code
    AND t.test IS NOT DISTINCT FROM s.test AND t.specimen IS NOT DISTINCT FROM s.specimen
    AND t.unit IS NOT DISTINCT FROM s.unit
LEFT JOIN mislabeled_result AS e ON e.test_id = t.test_id AND e.value = s.value AND e.patient_id = s.patient_id
LEFT JOIN patient_birth AS b ON b.patient_id = s.patient_id;
