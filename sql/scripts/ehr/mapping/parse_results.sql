-- `parsed_lab` is `staged_lab` with numbers parsed from text and with statuses applied.
-- Each distinct text and status is parsed once. $decimal_option is the option --decimal, or NULL.

CREATE TEMP TABLE result_text AS
SELECT value_text, status, count(*) AS row_count
FROM staged_lab
WHERE value_text IS NOT NULL OR status IS NOT NULL
GROUP BY ALL;

-- In HL7 table 0085, D is deleted, W is wrong and X is unobtainable, whereas C is corrected.
CREATE TEMP TABLE cancelled_status AS
SELECT status
FROM (
    SELECT status, trim(regexp_replace(lower(strip_accents(status)), '[^a-z]+', ' ', 'g')) AS words
    FROM (SELECT DISTINCT status FROM result_text)
)
WHERE words IN ('d', 'w', 'x', 'ca', 'can', 'cx', 'cxl', 'cncl', 'del', 'err', 'eie', 'dc')
    OR regexp_matches(
        regexp_replace(words, '\b(not?|without|non) (in )?(cancel|delet|void|err|reject)\w*', '', 'g'),
        'cancel|error|\b(canc|delet|erron|void|invalid|retract|reject|withdr|remov|revok|wrong|abort|discontinu'
        || '|supersed|replaced|nullif|credited|storn|ann?ul|geloe?scht|not ?(done|perform|valid)|cannot ?be ?obtain)'
    );

CREATE TEMP TABLE parsed_value AS
WITH stripped AS MATERIALIZED (
    SELECT value_text, normalize_number(strip_flags(trim_cell(value_text))) AS number_text, sum(row_count) AS row_count
    FROM result_text
    WHERE value_text IS NOT NULL
    GROUP BY value_text
),

classified AS MATERIALIZED (SELECT *, detect_decimal_separator(number_text) AS implied_separator FROM stripped),

-- The decimal separator of texts such as 1,234: the option, or else a clear majority of the other texts.
separator_vote AS (
    SELECT
        coalesce(sum(row_count) FILTER (implied_separator = '.'), 0) AS point_count,
        coalesce(sum(row_count) FILTER (implied_separator = ','), 0) AS comma_count,
        CASE
            WHEN $decimal_option IS NOT NULL THEN if($decimal_option = 'comma', ',', '.')
            WHEN comma_count > 20 * point_count THEN ','
            WHEN point_count > 20 * comma_count THEN '.'
        END AS decimal_separator
    FROM classified
)

SELECT
    value_text,
    CASE
        WHEN implied_separator IS DISTINCT FROM 'either' OR decimal_separator IS NOT NULL
            OR (comma_count = 0 AND number_text NOT LIKE '%,%')
            THEN parse_number(number_text, decimal_separator)
    END AS parsed_number,
    CASE
        WHEN parsed_number IS NOT NULL THEN NULL
        WHEN regexp_matches(number_text, '(?i)^([<>≤≥]|=[<>]|(less|greater|more) than|below|above)')
            THEN 'censored (such as <0.01)'
        WHEN regexp_matches(
            value_text,
            '(?i)^(_+|qns|tnp|done)$|cancel|ha?emoly|pending|comment|note|clot|unable|insuff|error'
            || '|not (done|perf|rep|calc)'
        ) THEN 'no value'
        ELSE 'the value cannot be read'
    END AS value_error
FROM classified, separator_vote;

CREATE TEMP VIEW parsed_lab AS
SELECT
    s.* REPLACE (
        coalesce(s.value, p.parsed_number) AS value,
        coalesce(s.exclusion_reason, CASE WHEN c.status IS NOT NULL THEN 'cancelled or entered in error' END)
            AS exclusion_reason
    ),
    CASE
        WHEN s.comparator[1] IN ('<', '>', '≤', '≥') OR upper(s.comparator) IN ('LT', 'LE', 'GT', 'GE')
            THEN 'censored (such as <0.01)'
        WHEN s.value IS NULL AND p.parsed_number IS NULL THEN coalesce(p.value_error, 'no value')
    END AS value_error
FROM staged_lab AS s
LEFT JOIN parsed_value AS p ON p.value_text = s.value_text
LEFT JOIN cancelled_status AS c ON c.status = s.status;
