-- Date and time parsing. A timestamp is the local time as written; its UTC offset is parsed separately.

-- False for a sentinel value: a year outside [1905, 2300), or a day that systems store for "unknown"
-- or "never". These are epochs (also as seen west of UTC), limits of date types and registry codes.
CREATE OR REPLACE TEMP MACRO is_plausible_timestamp(timestamp_value) AS
    CASE WHEN timestamp_value >= TIMESTAMP '1971-01-01' AND timestamp_value < TIMESTAMP '2037-01-01' THEN true
        ELSE timestamp_value >= TIMESTAMP '1905-01-01' AND timestamp_value < TIMESTAMP '2300-01-01'
            AND CAST(timestamp_value AS DATE) NOT IN (
                '1909-09-09', '1911-11-11', '1960-01-01', '1969-12-31', '1970-01-01', '2037-07-07',
                '2038-01-19', '2049-12-31', '2079-06-06', '2099-09-09', '2099-12-31', '2222-02-22'
            )
    END;

-- The first pass, for ISO 8601 text. A plain cast would ignore "PM" and offsets, and would
-- parse 01/02/20 as the year 1.
CREATE OR REPLACE TEMP MACRO parse_iso_timestamp(cell) AS
    CASE
        WHEN cell LIKE '____-__-__' OR cell LIKE '____-__-_____:__:__' OR cell LIKE '____-__-__T%Z'
            THEN TRY_CAST(cell AS TIMESTAMP)
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?')
            THEN TRY_CAST(cell AS TIMESTAMP)
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?[+-]\d\d:\d\d')
            THEN TRY_CAST(cell[:-7] AS TIMESTAMP)
    END;

-- The UTC offset in minutes of a cell that `parse_iso_timestamp` parses, or NULL if it has none.
CREATE OR REPLACE TEMP MACRO parse_iso_offset(cell) AS
    CASE
        WHEN ends_with(cell, 'Z') THEN 0
        WHEN strlen(cell) > 24 AND cell[-3] = ':'
            THEN TRY_CAST(cell[-6:-4] AS INTEGER) * 60 + TRY_CAST(cell[-6] || cell[-2:] AS INTEGER)
    END;

-- A struct of the date's text (`day`) and the fields of the time of day. `half` is 'a' or 'p'.
CREATE OR REPLACE TEMP MACRO split_timestamp(cell) AS
    regexp_extract(
        lower(cell),
        '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.*?)'
        || '(?:(?:^|[ t:,_]+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? *(?:([ap])\.?m\.?)?'
        || ' *(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?)?$',
        ['day', 'hour', 'minute', 'second', 'half', 'utc', 'sign', 'offset_hours', 'offset_minutes']
    );

CREATE OR REPLACE TEMP MACRO parse_integer_or_zero(digits) AS coalesce(TRY_CAST(digits AS INTEGER), 0);

-- The time since midnight. NULL if the hour or minute is out of range.
CREATE OR REPLACE TEMP MACRO parse_time_of_day(parts) AS
    CASE WHEN parse_integer_or_zero(parts.hour) <= 24 AND parse_integer_or_zero(parts.minute) < 60 THEN
        to_hours(
            CASE parts.half
                WHEN 'a' THEN parse_integer_or_zero(parts.hour) % 12
                WHEN 'p' THEN parse_integer_or_zero(parts.hour) % 12 + 12
                ELSE parse_integer_or_zero(parts.hour)
            END
        )
        + to_minutes(parse_integer_or_zero(parts.minute))
        + to_seconds(coalesce(TRY_CAST(parts.second AS DOUBLE), 0))
    END;

-- The UTC offset in minutes of the `split_timestamp` of a cell, or NULL if it has none.
CREATE OR REPLACE TEMP MACRO parse_offset(parts) AS
    CASE WHEN parts.utc <> '' OR parts.sign <> '' THEN
        parse_integer_or_zero(parts.sign || parts.offset_hours) * 60
        + parse_integer_or_zero(parts.sign || parts.offset_minutes)
    END;

-- The fields of a date, separated by single spaces: '2nd jan. 2020' gives '2 jan 2020'.
CREATE OR REPLACE TEMP MACRO normalize_date(day) AS
    trim(regexp_replace(
        regexp_replace(
            regexp_replace(day, '(\d)(st|nd|rd|th)\b', '\1'),
            '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*', ' \1 '
        ),
        '[ ,./-]+', ' ', 'g'
    ));

-- Two-digit years are 1940 to 2039: the past, with a margin for the ends of current prescriptions.
CREATE OR REPLACE TEMP MACRO expand_year(digits) AS
    CASE WHEN strlen(digits) <> 2 THEN digits WHEN digits < '40' THEN '20' || digits ELSE '19' || digits END;

CREATE OR REPLACE TEMP MACRO expand_last_year(fields) AS
    regexp_extract(fields, '.* ') || expand_year(split_part(fields, ' ', 3));

-- The date in `fields` if they are in `date_order`, else NULL. An unambiguous format parses in any order.
CREATE OR REPLACE TEMP MACRO parse_date(fields, date_order) AS
    CASE
        WHEN regexp_full_match(fields, '\d{4} \w+ \d\d?')
            OR (date_order = 'year-first' AND regexp_full_match(fields, '\d\d \d\d? \d\d?'))
            THEN try_strptime(
                expand_year(split_part(fields, ' ', 1)) || regexp_extract(fields, ' .*'), ['%Y %m %d', '%Y %b %d']
            )
        WHEN regexp_full_match(fields, '\d\d? \d\d? (\d\d|\d{4})') THEN CASE date_order
            WHEN 'day-first' THEN try_strptime(expand_last_year(fields), '%d %m %Y')
            WHEN 'month-first' THEN try_strptime(expand_last_year(fields), '%m %d %Y')
        END
        WHEN regexp_full_match(fields, '(\d\d? [a-z]{3}|[a-z]{3} \d\d?) (\d\d|\d{4})')
            THEN try_strptime(expand_last_year(fields), ['%d %b %Y', '%b %d %Y'])
        WHEN regexp_full_match(fields, '(19|2\d|99)\d{6}(t?\d{4}(\d\d)?)?')
            THEN try_strptime(rpad(replace(fields, 't', ''), 14, '0'), '%Y%m%d%H%M%S')
        WHEN regexp_full_match(fields, '1\d{9}(\d{3})?')  -- seconds or milliseconds since 1970
            THEN epoch_ms(TRY_CAST(rpad(fields, 13, '0') AS BIGINT))
    END;

-- A spreadsheet's serial date. Other programs use other epochs, so this applies only to workbooks.
CREATE OR REPLACE TEMP MACRO parse_serial_date(cell) AS
    CASE WHEN regexp_full_match(cell, '[1-9]\d{4}(\.\d+)?')
        THEN TIMESTAMP '1899-12-30' + to_seconds(round(TRY_CAST(cell AS DOUBLE) * 86400)) END;
