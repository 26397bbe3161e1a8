-- Parse formatted numbers and clean text cells. `separator` is the decimal separator: '.' or ','.

-- The cell without the spaces and apostrophes that group thousands, and with ASCII digits and minus.
CREATE OR REPLACE TEMP MACRO normalize_number(cell) AS
    regexp_replace(
        translate(trim(cell, ' ' || chr(9) || chr(160)), '−–０１２３４５６７８９．', '--0123456789.'),
        '(\d)[ ''’\x{a0}\x{202f}\x{2009}](\d{3})', '\1\2', 'g'
    );

-- A result without the abnormal flags around it, as in `5.4 H`, `(L) 3.1` or `6.8*`. What remains
-- need not be a number: `>500 H` gives `>500`.
CREATE OR REPLACE TEMP MACRO strip_flags(cell) AS
    regexp_replace(
        regexp_replace(
            cell,
            '(?i)^(?:[(\[]?(?:hh?|ll?|hi|lo|high|low|crit(?:ical)?|panic|abn(?:ormal)?|[*!↑↓⇑⇓▲▼⬆⬇])[)\]]?'
            || '[\s\x{a0}:]*)+([\d.,<>≤≥+-])',
            '\1'
        ),
        '(?i)(\d)(?:[\s\x{a0},;/-]*[(\[]?(?:[hlacn]|hi|lo|high|low|very|crit(?:ical(?:ly)?)?'
        || '|panic|alert|abn|(?:ab)?normal|elevated|[*!#↑↓⇑⇓▲▼⬆⬇\x{fe0f}])\.?[)\]]?)+$',
        '\1'
    );

CREATE OR REPLACE TEMP MACRO parse_with_point(normalized) AS
    CASE WHEN regexp_full_match(
        normalized, '[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?|[+-]?\d(\.\d+)?[eE]-\d{3}'
    ) THEN TRY_CAST(replace(normalized, ',', '') AS DOUBLE) END;

CREATE OR REPLACE TEMP MACRO parse_with_comma(normalized) AS parse_with_point(translate(normalized, '.,', ',.'));

-- A number that is valid with only one decimal separator is parsed with that one, regardless of `separator`.
CREATE OR REPLACE TEMP MACRO parse_number(normalized, separator) AS
    CASE WHEN separator = ',' THEN coalesce(parse_with_comma(normalized), parse_with_point(normalized))
        ELSE coalesce(parse_with_point(normalized), parse_with_comma(normalized)) END;

-- The decimal separator that a number implies: '.', ',', 'either' (as for 1,234) or NULL.
CREATE OR REPLACE TEMP MACRO detect_decimal_separator(normalized) AS
    CASE
        WHEN regexp_full_match(normalized, '[+-]?[1-9]\d{0,2}[.,]\d{3}') THEN 'either'
        WHEN NOT regexp_matches(normalized, '[.,]') THEN NULL
        WHEN parse_with_point(normalized) IS NOT NULL THEN '.'
        WHEN parse_with_comma(normalized) IS NOT NULL THEN ','
    END;

-- Whether the cell is a common notation for a missing value.
CREATE OR REPLACE TEMP MACRO is_missing(cell) AS
    coalesce(lower(trim(cell)) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '\n', '.', '-', '--'), true);

-- The first pass, with a decimal point. A cast alone would parse 1_0 as 10, and trailing whitespace
-- would defeat `has_three_decimals`.
CREATE OR REPLACE TEMP MACRO parse_simple_number(cell) AS
    CASE WHEN NOT contains(cell, '_') AND NOT ends_with(cell, ' ') AND NOT ends_with(cell, chr(9))
        THEN TRY_CAST(cell AS DOUBLE) END;

CREATE OR REPLACE TEMP MACRO keep_finite(number) AS CASE WHEN isfinite(number) THEN number END;

CREATE OR REPLACE TEMP MACRO has_three_decimals(cell) AS instr(cell, '.') = strlen(cell) - 3 AND strlen(cell) > 4;

CREATE OR REPLACE TEMP MACRO is_ambiguous_number(number, three_decimals) AS
    three_decimals AND abs(number) >= 1 AND abs(number) < 1000;

-- With a decimal comma, a number that the first pass parsed as 1.234 is 1234.
CREATE OR REPLACE TEMP MACRO rescale_thousands(number, three_decimals) AS
    CASE WHEN is_ambiguous_number(number, three_decimals) THEN round(number * 1000) ELSE number END;

-- The cell without surrounding whitespace, or NULL if empty. `trim` is slow, and most cells do not need it.
CREATE OR REPLACE TEMP MACRO trim_cell(cell) AS
    CASE WHEN cell < '!' OR cell > '~' OR ends_with(cell, ' ') OR ends_with(cell, chr(9)) OR ends_with(cell, chr(160))
        THEN nullif(trim(cell, ' ' || chr(9) || chr(160)), '') ELSE cell END;

-- Trimmed text. Databases, R and pandas export NULL as a word, and the id 12 as 12.0.
CREATE OR REPLACE TEMP MACRO clean_text(cell, na_is_text) AS
    CASE
        WHEN trim_cell(cell) IN ('NULL', 'null', '\N', 'N/A', 'n/a', '#N/A', 'NaN', 'nan', 'None')
            OR (trim_cell(cell) = 'NA' AND NOT na_is_text) THEN NULL
        WHEN ends_with(trim_cell(cell), '.0') THEN regexp_replace(trim_cell(cell), '^(-?\d+)\.0$', '\1')
        ELSE trim_cell(cell)
    END;

-- pandas stores ids and codes as floats when some are missing. Above 2^53 digits are lost, so such
-- a value gets an exponent and cannot be mistaken for an id.
CREATE OR REPLACE TEMP MACRO format_float(cell) AS
    CASE
        WHEN NOT isfinite(cell) THEN NULL
        WHEN abs(cell) > 9007199254740992 THEN printf('%.16e', cell)
        WHEN cell = round(cell) THEN CAST(CAST(cell AS BIGINT) AS VARCHAR)
        ELSE CAST(cell AS VARCHAR)
    END;
