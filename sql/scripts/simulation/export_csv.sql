-- Write the cohort to $directory in the csv format.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
COPY (SELECT id AS patient_id, "date", test, value, unit FROM result) TO ($directory || '/labs.csv');
COPY (SELECT id AS patient_id, drug, start_date, days_supply FROM prescription) TO ($directory || '/prescriptions.csv');
COPY (SELECT id AS patient_id, birth_year, sex FROM patient) TO ($directory || '/patients.csv');
