-- FHIR requests, statements, dispenses and administrations as flat rows of text.

-- A Medication without its id, so that equal products are resolved once. formats/fhir_medication.py reads it.
CREATE TEMP MACRO describe_medication(code, form, identifiers, ingredient, contained) AS
    CAST(to_json({
        'code': code,
        'name': list_filter(identifiers, LAMBDA i: contains(i.system, 'medication-name'))[1].value,
        'form': get_concept_text(parse_concept(form)),
        'ingredient': parse_ingredients(ingredient),
        'contained': CASE WHEN contains(ingredient, '"#') THEN parse_medications(contained) END
    }) AS VARCHAR);

CREATE TEMP TABLE fhir_medication AS
SELECT id, min(describe_medication(code, form, parse_identifiers(identifier), ingredient, contained)) AS medication
FROM resource
WHERE resourceType = 'Medication'
GROUP BY id;

-- The Medications that are an ingredient of another, by the text of the reference.
CREATE TEMP VIEW fhir_ingredient AS
WITH item AS (
    SELECT DISTINCT
        unnest(json_extract_string(coalesce(ingredient, contained), '$..itemReference.reference')) AS reference
    FROM resource
    WHERE starts_with(resourceType, 'Medication')
)

SELECT item.reference, m.medication
FROM item
JOIN fhir_medication AS m
    ON m.id = get_reference_key({
        'reference': item.reference, 'identifier': CAST(NULL AS STRUCT(system VARCHAR, value VARCHAR))
    });

CREATE TEMP VIEW fhir_order AS
WITH entry AS (
    SELECT
        r.*,
        d.route,
        m.medication AS referenced_medication,
        find_contained(r.contained, r.medicationReference.reference) AS contained_medication,
        r.resourceType = 'MedicationDispense' AS is_dispense,
        r.resourceType = 'MedicationAdministration' AS is_administration,
        -- The dosage of a dispense is that of its order, so its bounds do not describe this fill.
        CASE WHEN is_dispense THEN coalesce(r.whenHandedOver, r.whenPrepared, d.start) ELSE coalesce(
            r.effectivePeriod.start, d.start, r.effectiveDateTime, r.dispenseRequest.validityPeriod.start, r.authoredOn,
            CASE WHEN r.status = 'active' THEN r.dateAsserted END
        ) END AS start_text,
        CASE WHEN d.stop IS NULL THEN d.days END AS course_days,
        coalesce(
            convert_to_days(r.daysSupply), course_days, convert_to_days(r.dispenseRequest.expectedSupplyDuration)
        ) AS supply_days,
        coalesce(
            r.effectivePeriod."end",
            CASE WHEN NOT is_dispense OR supply_days IS NULL THEN d.stop END,
            -- A validity period only states when the order may be filled, so a supply takes precedence.
            CASE WHEN supply_days IS NULL THEN r.dispenseRequest.validityPeriod."end" END
        ) AS end_text,
        end_text IS NULL AND supply_days IS NULL AND NOT is_dispense AND NOT is_administration AND coalesce(
            r.status = 'active'
            OR (coalesce(r.status, 'unknown') = 'unknown' AND coalesce(r.effectivePeriod.start, d.start) IS NOT NULL),
            false
        ) AS is_ongoing
    FROM (
        SELECT
            *,
            get_reference_key(medicationReference) AS medication_key,
            coalesce(dosageInstruction, dosage) AS dosage_json
        FROM patient_resource
        WHERE resourceType IN (
            'MedicationRequest', 'MedicationStatement', 'MedicationDispense', 'MedicationAdministration'
        )
    ) AS r
    LEFT JOIN dosage_summary AS d ON d.dosage_json = r.dosage_json
    LEFT JOIN (FROM resource_alias WHERE resourceType = 'Medication') AS a ON a.alias = r.medication_key
    LEFT JOIN fhir_medication AS m ON m.id = coalesce(a.id, r.medication_key)
)

SELECT
    patient_id,
    if(
        strlen(start_text) <= 7 AND starts_with(end_text, start_text),
        complete_to_last_day(end_text),
        complete_to_last_day(start_text)
    ) AS started_at,
    complete_to_last_day(end_text) AS ended_at,
    CASE WHEN is_administration AND end_text IS NULL THEN 1 ELSE supply_days END AS days_supply,
    -- The length of a course already includes its refills.
    CASE WHEN course_days IS NULL THEN dispenseRequest.numberOfRepeatsAllowed END AS refills,
    CASE
        WHEN is_ongoing THEN 'ongoing'
        WHEN is_administration OR (is_dispense AND supply_days IS NULL) THEN 'dose'
    END AS entry_type,
    CASE WHEN is_ongoing AND status = 'active' AND strlen(dateAsserted) >= 10 THEN dateAsserted END AS confirmed_at,
    status,
    route,
    CASE
        WHEN contained_medication IS NOT NULL THEN describe_medication(
            parse_concept(contained_medication -> 'code'),
            contained_medication -> 'form',
            parse_identifiers(contained_medication -> 'identifier'),
            contained_medication -> 'ingredient',
            contained
        )
        ELSE coalesce(
            referenced_medication, CAST(to_json({ 'code': parse_concept(medicationCodeableConcept) }) AS VARCHAR)
        )
    END AS medication,
    medicationReference.display,
    CASE
        WHEN resource_error IS NOT NULL THEN resource_error
        WHEN doNotPerform THEN 'an order not to give the drug'
        -- US Core records a drug that the patient reports as a plan.
        WHEN intent IN ('proposal', 'option')
            OR (intent = 'plan' AND reportedBoolean IS NOT true AND reportedReference IS NULL)
            THEN 'a proposal, plan or option, not an order'
        WHEN is_dispense
            AND (status = 'preparation' OR (status IN ('in-progress', 'stopped') AND whenHandedOver IS NULL))
            THEN 'not handed over'
        WHEN medicationReference IS NOT NULL AND medicationReference.display IS NULL
            AND coalesce(contained_medication, medicationCodeableConcept) IS NULL AND referenced_medication IS NULL
            THEN 'refers to a Medication that the export lacks'
    END AS exclusion_reason
FROM entry;
