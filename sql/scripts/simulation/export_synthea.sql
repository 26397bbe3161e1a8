-- Write the cohort to $directory in the synthea format.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
COPY (
    SELECT
        format_utc_midnight("date") AS "DATE", id AS PATIENT, 'laboratory' AS CATEGORY, loinc AS CODE,
        test AS DESCRIPTION, value AS "VALUE", unit AS UNITS, 'numeric' AS "TYPE"
    FROM result
) TO ($directory || '/observations.csv');
COPY (
    SELECT
        format_utc_midnight(start_date) AS "START", format_utc_midnight(end_date) AS "STOP", id AS PATIENT, NULL AS CODE,
        drug AS DESCRIPTION, 1 AS DISPENSES
    FROM prescription
) TO ($directory || '/medications.csv');
COPY (SELECT id AS "Id", birth_date AS BIRTHDATE, sex AS GENDER FROM patient) TO ($directory || '/patients.csv');
