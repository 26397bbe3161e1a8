-- `validated_prescription` gives each staged prescription its first drop reason, or NULL.

-- The class of an order, dispensing or administration status in any format, or NULL if it does not
-- affect exposure. `words` is lowercase, with single spaces. Two-letter codes are HL7 version 2's.
CREATE TEMP MACRO classify_status(words) AS
    CASE
        WHEN regexp_matches(words, '\b(not|non|un|off) ?(cancel|revers|void|held|hold|suspend)|hold (released|removed)')
            THEN NULL
        WHEN regexp_matches(words, '\b(revers|return|refund|backed out|rts\b)') THEN 'reversed'
        WHEN regexp_matches(
            words,
            '\b(cancel|canc\b|cxl|void|error|erroneous|delet|reject|denied|revok|retract|nullif|abandon|invalid'
            || '|duplicate)|^(ca|er)$'
        ) THEN 'cancelled'
        WHEN regexp_matches(
            words,
            '\b(not|never|non|un) ?(been |yet )?(given|taken|taking|took|done|admin|dispens|fill|start|pick|collect'
            || '|receiv|perform|issued)|\b(refus|declin|missed|omit|skip|draft|intended|planned|propos|pend'
            || '|preparation|future)'
        ) THEN 'not taken'
        WHEN regexp_matches(words, '\b(discontinu|disc\b|stop|ceased|abort|terminat|no longer|d ?c( ?e?d)?\b)')
            THEN 'stopped'
        WHEN regexp_matches(words, '\b((on|with)?(hold|held)|suspend|paus)|^hd$') THEN 'held'
        WHEN regexp_matches(words, '\b(not|non|no|in) (active|current|ongoing|continu)') THEN NULL
        WHEN regexp_matches(
            words, '\b(active|on ?going|current|continu|taking|present|indefinite|life ?long|no end|until further)'
        ) THEN 'ongoing'
    END;

CREATE TEMP MACRO normalize_status(status) AS trim(regexp_replace(lower(status), '[^a-z]+', ' ', 'g'));

-- An end cell without a date may hold a status too, such as "ongoing".
CREATE TEMP TABLE classified_status AS
SELECT status_text, classify_status(words) AS class
FROM (
    SELECT status_text, normalize_status(status_text) AS words
    FROM (
        SELECT DISTINCT unnest([status, CASE WHEN NOT regexp_matches(end_text, '\d') THEN end_text END]) AS status_text
        FROM staged_prescription
        WHERE status IS NOT NULL OR end_text IS NOT NULL
    )
    WHERE status_text IS NOT NULL
);

-- Midnight is the default for an unknown time, and so is 23:59 in an end.
CREATE TEMP MACRO is_timed_start(started_at) AS CAST(started_at AS TIME) > TIME '00:00';
CREATE TEMP MACRO is_timed_end(ended_at) AS
    CAST(ended_at AS TIME) > TIME '00:00' AND CAST(ended_at AS TIME) < TIME '23:59';

-- A written midnight is real if the row's other timestamp and most of the patient's values in its own
-- column have a time. Deciding by patient gives the same result under any partitioning of the export.
CREATE TEMP TABLE timed_patient AS
SELECT
    patient_id,
    avg(CAST(is_timed_start(started_at) AS INTEGER)) > 0.5 AS has_timed_starts,
    avg(CAST(is_timed_end(ended_at) AS INTEGER)) > 0.5 AS has_timed_ends
FROM staged_prescription
GROUP BY patient_id
HAVING has_timed_starts AND has_timed_ends;

CREATE TEMP VIEW parsed_prescription AS
SELECT
    s.patient_id,
    s.started_at,
    s.started_at_offset,
    s.ended_at_offset,
    s.time_text,
    s.end_text,
    s.confirmed_at,
    p.product_id,
    CAST(s.started_at AS DATE) AS start_day,
    -- 9999-12-31 and 2099-12-31 stand for "no end yet". Other placeholders stand for "unknown".
    s.ended_at >= TIMESTAMP '2300-01-01'
        OR (s.ended_at >= TIMESTAMP '2099-01-01' AND s.started_at < TIMESTAMP '2090-01-01') AS has_open_end,
    CASE WHEN NOT has_open_end AND NOT is_placeholder_date(s.ended_at) THEN s.ended_at END AS recorded_end,
    coalesce(
        s.started_at_has_time IS NOT false AND (
            is_timed_start(s.started_at) OR (t.patient_id IS NOT NULL AND is_timed_end(recorded_end))
        ),
        false
    ) AS start_has_time,
    coalesce(
        s.ended_at_has_time IS NOT false AND (
            is_timed_end(recorded_end)
            OR (t.patient_id IS NOT NULL AND is_timed_start(s.started_at) AND CAST(recorded_end AS DATE) > start_day)
        ),
        false
    ) AS end_has_time,
    CASE
        WHEN start_has_time AND end_has_time
            THEN recorded_end - to_minutes(coalesce(s.ended_at_offset - s.started_at_offset, 0)) < s.started_at
        ELSE CAST(recorded_end AS DATE) < start_day
    END AS ends_before_start,
    CASE WHEN abs(s.days_supply) > 0 AND abs(s.days_supply) <= 36500 THEN abs(s.days_supply) END AS clean_days,
    -- 99 is the pharmacy code for "as needed".
    CASE WHEN s.refills >= 1 AND s.refills < 99 THEN CAST(floor(s.refills) AS SMALLINT) END AS clean_refills,
    coalesce(s.days_supply < 0, false) AS has_negative_supply,
    coalesce(c.class, e.class) AS status_class,
    CASE
        WHEN status_class = 'stopped' THEN 'stopped'
        WHEN recorded_end IS NOT NULL THEN NULL
        WHEN s.is_ongoing OR e.class = 'ongoing' THEN 'ongoing'
        -- Orders stay active and open after their supply has run out.
        WHEN clean_days IS NULL AND (has_open_end OR (status_class = 'ongoing' AND s.is_ongoing IS NULL))
            THEN 'ongoing'
    END AS clean_status,
    coalesce(
        s.exclusion_reason,
        CASE
            WHEN has_negative_supply OR status_class = 'reversed' THEN 'a reversal'
            WHEN status_class = 'cancelled' THEN 'cancelled or entered in error'
            WHEN status_class = 'held' THEN 'on hold'
            WHEN status_class = 'not taken' THEN 'not given or not taken'
        END,
        p.drop_reason,
        CASE WHEN s.patient_id IS NULL THEN 'no patient id' END,
        get_date_error(s.started_at, s.time_text, b.birth_year, birth_date := b.birth_date),
        CASE
            WHEN ends_before_start THEN 'ends before it starts'
            WHEN recorded_end IS NULL AND clean_days IS NULL AND regexp_matches(s.end_text, '\d')
                THEN 'the end cannot be read'
        END
    ) AS drop_reason
FROM staged_prescription AS s
LEFT JOIN mapped_product AS p
    ON p.name IS NOT DISTINCT FROM s.name AND p.route IS NOT DISTINCT FROM s.route
    AND p.form IS NOT DISTINCT FROM s.form AND p.rxnorm IS NOT DISTINCT FROM s.rxnorm
    AND p.ndc IS NOT DISTINCT FROM s.ndc AND p.concept_id IS NOT DISTINCT FROM s.concept_id
LEFT JOIN classified_status AS c ON c.status_text = s.status
LEFT JOIN classified_status AS e ON e.status_text = s.end_text
LEFT JOIN timed_patient AS t ON t.patient_id = s.patient_id
LEFT JOIN patient_birth AS b ON b.patient_id = s.patient_id;

CREATE TEMP TABLE reversal AS
SELECT row_number() OVER () AS reversal_id, patient_id, product_id, start_day, clean_days, has_negative_supply
FROM parsed_prescription
WHERE (has_negative_supply OR status_class = 'reversed') AND drop_reason = 'a reversal';

-- A reversal cancels one fill of the same product and supply: the latest within 30 days for a negative
-- supply, else one of the same day, because a status may have been set on the reversed fill itself.
CREATE TEMP TABLE reversed_fill AS
SELECT patient_id, product_id, start_day, clean_days, count(*) AS reversal_count
FROM (
    SELECT f.patient_id, f.product_id, f.start_day, f.clean_days
    FROM parsed_prescription AS f
    JOIN reversal AS r ON r.patient_id = f.patient_id AND r.product_id = f.product_id
    WHERE f.drop_reason IS NULL
        AND coalesce(r.clean_days = f.clean_days, true)
        AND r.start_day - f.start_day BETWEEN 0 AND if(r.has_negative_supply, 30, 0)
    QUALIFY row_number() OVER (PARTITION BY r.reversal_id ORDER BY f.start_day DESC, f.clean_days) = 1
)
GROUP BY ALL;

CREATE TEMP VIEW validated_prescription AS
SELECT f.*
FROM parsed_prescription AS f
ANTI JOIN reversed_fill AS r
    ON r.patient_id = f.patient_id AND r.product_id = f.product_id AND r.start_day = f.start_day
    AND r.clean_days IS NOT DISTINCT FROM f.clean_days
UNION ALL
SELECT f.* REPLACE (
    coalesce(f.drop_reason, CASE
        WHEN row_number() OVER (
            PARTITION BY f.patient_id, f.product_id, f.start_day, f.clean_days, f.drop_reason
            ORDER BY f.started_at, f.recorded_end, f.clean_refills
        ) <= r.reversal_count THEN 'a fill that was reversed'
    END) AS drop_reason
)
FROM parsed_prescription AS f
JOIN reversed_fill AS r
    ON r.patient_id = f.patient_id AND r.product_id = f.product_id AND r.start_day = f.start_day
    AND r.clean_days IS NOT DISTINCT FROM f.clean_days;
