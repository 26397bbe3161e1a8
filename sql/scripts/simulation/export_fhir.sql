-- Write the cohort to $directory in the fhir format.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
COPY (
    SELECT
        'Observation' AS resourceType, 'o' || row_id AS id, 'final' AS status,
        {coding: [{system: 'http://loinc.org', code: loinc, display: test}]} AS code,
        {reference: 'Patient/' || result.id} AS subject,
        strftime("date" + INTERVAL 21 HOUR, '%Y-%m-%dT%H:%M:%S-05:00') AS effectiveDateTime,
        {value: value, unit: unit, system: 'http://unitsofmeasure.org', code: unit} AS valueQuantity
    FROM result
) TO ($directory || '/Observation.ndjson') (FORMAT json);
COPY (
    SELECT
        'MedicationRequest' AS resourceType, 'r' || row_id AS id, 'completed' AS status, 'order' AS intent,
        {reference: 'Medication/' || md5(drug)} AS medicationReference,
        {reference: 'Patient/' || prescription.id} AS subject, start_date AS authoredOn,
        {expectedSupplyDuration: {value: days_supply, code: 'd'}} AS dispenseRequest
    FROM prescription
) TO ($directory || '/MedicationRequest.ndjson') (FORMAT json);
COPY (SELECT DISTINCT 'Medication' AS resourceType, md5(drug) AS id, {text: drug} AS code FROM prescription)
TO ($directory || '/Medication.ndjson') (FORMAT json);
COPY (
    SELECT
        'Patient' AS resourceType, CAST(id AS VARCHAR) AS id, if(sex = 'F', 'female', 'male') AS gender,
        birth_date AS birthDate
    FROM patient
) TO ($directory || '/Patient.ndjson') (FORMAT json);
