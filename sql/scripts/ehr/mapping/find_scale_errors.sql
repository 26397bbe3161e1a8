-- Test each row of `scale_hypothesis` against the patients' own results. Distances are logarithmic.

-- Pushing the filters of `scale_result` down would repeat an adapter's parsing for each reference to a column.
SET disabled_optimizers = 'filter_pushdown';

CREATE TEMP VIEW scale_result AS
SELECT r.patient_id, t.test_id, t.lab, r.value, r.value * t.factor + t.shift AS stated_value
FROM parsed_lab AS r
JOIN (SELECT * FROM scale_test JOIN staged_test USING (test_id)) AS t
    ON t.system IS NOT DISTINCT FROM r.system AND t.code IS NOT DISTINCT FROM r.code
    AND t.test IS NOT DISTINCT FROM r.test AND t.specimen IS NOT DISTINCT FROM r.specimen
    AND t.unit IS NOT DISTINCT FROM r.unit
WHERE r.exclusion_reason IS NULL AND r.value_error IS NULL AND r.value > 0 AND stated_value > 0;

-- The limits of an interval are exclusive, with a margin for rounding: an extreme itself is kept.
CREATE TEMP TABLE scale_candidate AS
SELECT DISTINCT
    h.hypothesis_id, h.rule, r.patient_id, r.test_id, r.lab, r.value,
    ln(r.stated_value) AS stated_log,
    ln(greatest(r.value * h.factor + h.shift, 1e-30)) AS corrected_log
FROM scale_result AS r
JOIN scale_hypothesis AS h ON h.test_id = r.test_id AND r.value > h.low * (1 + 1e-9) AND r.value < h.high * (1 - 1e-9);

-- A patient's baseline is the geometric mean of their possible results that no hypothesis covers.
CREATE TEMP TABLE scale_baseline AS
SELECT r.patient_id, r.lab, avg(ln(r.stated_value)) AS baseline_log, min(ln(r.stated_value)) AS min_log,
    max(ln(r.stated_value)) AS max_log
FROM scale_result AS r
JOIN vocab.lab AS l ON l.lab = r.lab
SEMI JOIN scale_candidate AS p ON p.patient_id = r.patient_id AND p.lab = r.lab
ANTI JOIN scale_candidate AS c ON c.patient_id = r.patient_id AND c.test_id = r.test_id AND c.value = r.value
WHERE r.stated_value BETWEEN coalesce(l.possible_low, 0) AND coalesce(l.possible_high, 1e30)
GROUP BY r.patient_id, r.lab;

RESET disabled_optimizers;

CREATE TEMP VIEW scale_comparison AS
SELECT
    c.*,
    c.corrected_log - b.baseline_log AS corrected_residual,
    c.stated_log - b.baseline_log AS stated_residual,
    -- A true extreme is usually approached: another result lies within a factor of 1.5.
    c.stated_log BETWEEN b.min_log - ln(1.5) AND b.max_log + ln(1.5) AS has_neighbor
FROM scale_candidate AS c
LEFT JOIN scale_baseline AS b USING (patient_id, lab);

-- A wrong unit shifts every patient by one known factor, so the corrected values center on the
-- baselines. A physiological change is unlikely to equal that factor.
CREATE TEMP TABLE confirmed_hypothesis AS
SELECT hypothesis_id
FROM scale_comparison
GROUP BY hypothesis_id, rule
HAVING CASE rule
    WHEN 'median' THEN count(DISTINCT patient_id) >= 20
    ELSE count(DISTINCT patient_id) FILTER (corrected_residual IS NOT NULL) >= 10
        AND abs(avg(corrected_residual)) < avg(abs(stated_log - corrected_log)) / 10
END;

INSERT INTO mislabeled_test
SELECT test_id, min(low), max(high)
FROM scale_hypothesis SEMI JOIN confirmed_hypothesis USING (hypothesis_id)
WHERE rule IN ('median', 'variant')
GROUP BY test_id;

INSERT INTO mislabeled_result
SELECT DISTINCT test_id, value, patient_id
FROM scale_comparison
WHERE CASE rule
    WHEN 'extreme' THEN coalesce(abs(corrected_residual) < abs(stated_residual) AND NOT has_neighbor, true)
    WHEN 'mixture' THEN 2 * abs(corrected_residual) < abs(stated_residual)
        AND hypothesis_id IN (SELECT hypothesis_id FROM confirmed_hypothesis)
END;

DROP TABLE scale_candidate;
DROP TABLE scale_baseline;
