-- Write the cohort to $directory in the mimic format.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
COPY (
    SELECT
        row_id AS labevent_id, id AS subject_id, item AS itemid, to_midnight("date") AS charttime,
        '___' AS value, result.value AS valuenum, unit AS valueuom
    FROM result
) TO ($directory || '/labevents.csv.gz');
COPY (SELECT item AS itemid, lab AS label, 'Blood' AS fluid FROM code) TO ($directory || '/d_labitems.csv.gz');
COPY (
    SELECT
        id AS subject_id, to_midnight(start_date) AS starttime, to_midnight(end_date) AS stoptime,
        'MAIN' AS drug_type, drug, 'PO' AS route
    FROM prescription
) TO ($directory || '/prescriptions.csv.gz');
COPY (SELECT id AS subject_id, sex AS gender, 2018 - birth_year AS anchor_age, 2018 AS anchor_year FROM patient)
TO ($directory || '/patients.csv.gz');
