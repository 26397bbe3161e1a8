-- The cohort with numeric ids and each test's codes, for the scripts that write each format.
CREATE TABLE code AS
SELECT
    lab,
    min(code) FILTER (system = 'loinc') AS loinc,
    min(code) FILTER (system = 'mimic') AS item,
    min(code) FILTER (system = 'omop') AS concept
FROM read_csv($lab_code_path, all_varchar = true)
WHERE only_unit IS NULL
GROUP BY lab;

CREATE MACRO parse_numeric_id(id) AS 10000000 + CAST(id[2:] AS BIGINT);

CREATE VIEW result AS
SELECT row_number() OVER () AS row_id, parse_numeric_id(patient_id) AS id, "date", test, value, unit, c.*
FROM read_parquet($cohort_directory || '/labs.parquet')
JOIN code AS c ON c.lab = test;

CREATE VIEW prescription AS
SELECT
    row_number() OVER () AS row_id, parse_numeric_id(patient_id) AS id, drug, start_date, days_supply,
    start_date + CAST(days_supply AS INTEGER) AS end_date
FROM read_parquet($cohort_directory || '/prescriptions.parquet');

CREATE VIEW patient AS
SELECT parse_numeric_id(patient_id) AS id, birth_year, sex, make_date(birth_year, 6, 1) AS birth_date
FROM read_parquet($cohort_directory || '/patients.parquet');

CREATE MACRO to_midnight(day) AS CAST(day AS TIMESTAMP);
CREATE MACRO format_utc_midnight(day) AS strftime(day, '%Y-%m-%dT00:00:00Z');
