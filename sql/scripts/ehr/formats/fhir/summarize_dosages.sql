-- The period and route that a list of FHIR Dosage elements describes.

CREATE TEMP MACRO get_days_per_unit(unit) AS
    CASE rtrim(lower(unit), 's')
        WHEN 'min' THEN 1 / 1440 WHEN 'minute' THEN 1 / 1440 WHEN 'h' THEN 1 / 24 WHEN 'hour' THEN 1 / 24
        WHEN 'd' THEN 1 WHEN 'day' THEN 1 WHEN 'wk' THEN 7 WHEN 'week' THEN 7
        WHEN 'mo' THEN 30 WHEN 'month' THEN 30 WHEN 'a' THEN 365 WHEN 'year' THEN 365
    END;

CREATE TEMP MACRO convert_to_days(duration) AS
    TRY_CAST(duration.value AS DOUBLE) * CASE WHEN coalesce(duration.code, duration.unit) IS NULL THEN 1
        ELSE coalesce(get_days_per_unit(duration.code), get_days_per_unit(duration.unit))
    END;

CREATE TEMP MACRO get_timing_days(timing) AS
    coalesce(
        convert_to_days(timing.repeat.boundsDuration),
        convert_to_days(timing.repeat.boundsRange.high),
        timing.repeat.count * timing.repeat.period * get_days_per_unit(timing.repeat.periodUnit)
        / nullif(coalesce(timing.repeat.frequency, 1), 0),
        CASE WHEN timing.repeat.count = 1 OR (len(timing.event) = 1 AND timing.repeat IS NULL) THEN 1 END,
        TRY_CAST(timing.repeat.boundsPeriod."end"[:10] AS DATE)
        - TRY_CAST(timing.repeat.boundsPeriod.start[:10] AS DATE) + 1
    );

CREATE TEMP MACRO get_dosage_steps(dosages) AS
    list_transform(dosages, LAMBDA d: {
        'sequence': coalesce(d.sequence, 0),
        'start': coalesce(d.timing.repeat.boundsPeriod.start, list_min(d.timing.event)),
        'stop': coalesce(
            d.timing.repeat.boundsPeriod."end", CASE WHEN len(d.timing.event) > 1 THEN list_max(d.timing.event) END
        ),
        'days': get_timing_days(d.timing),
        'route': get_concept_name(d.route)
    });

-- Steps with one sequence number are concurrent, and different numbers are consecutive. A last step
-- without bounds, such as maintenance after a loading dose, leaves `stop` and `days` NULL.
CREATE TEMP VIEW dosage_summary AS
WITH step AS (
    SELECT
        dosage_json,
        unnest(get_dosage_steps(dosages), recursive := true),
        generate_subscripts(dosages, 1) AS step_index
    FROM (
        SELECT dosage_json, parse_dosages(dosage_json) AS dosages
        FROM (SELECT DISTINCT coalesce(dosageInstruction, dosage) AS dosage_json FROM resource)
    )
),

phase AS (
    SELECT
        dosage_json,
        sequence,
        min(start) AS first_start,
        arg_max(stop, complete_to_last_day(stop)) AS last_stop,
        max(days) AS longest_days,
        coalesce(max(start) FILTER (stop IS NULL AND days IS NULL) >= max(stop), false) AS is_open,
        arg_min(route, step_index) AS route
    FROM step
    GROUP BY dosage_json, sequence
)

SELECT
    dosage_json,
    min(first_start) AS start,
    CASE WHEN arg_max(last_stop IS NOT NULL AND NOT is_open, sequence) THEN max(last_stop) END AS stop,
    CASE WHEN arg_max(longest_days IS NOT NULL AND NOT is_open, sequence) THEN sum(longest_days) END AS days,
    arg_min(route, sequence) AS route
FROM phase
GROUP BY dosage_json;
