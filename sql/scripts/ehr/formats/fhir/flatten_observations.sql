-- FHIR observations as flat rows of text: one for an observation's own value, and one for each component's.

-- A fluid other than blood in free text or JSON, or NULL.
CREATE TEMP MACRO find_other_fluid(description) AS
    regexp_replace(nullif(regexp_extract(
        lower(description),
        'urine|urinalysis|urinary|\bcsf\b|cerebrospinal|pleural|peritoneal|ascites|synovial|stool|body fluid'
    ), ''), '^urin.*', 'urine');

CREATE TEMP MACRO describe_specimen(type, collection, status) AS {
    'fluid': coalesce(
        get_concept_name(parse_concept(type)),
        find_other_fluid(get_concept_name(parse_concept(collection -> 'bodySite')))
    ),
    'collected_at': coalesce(collection ->> '$.collectedDateTime', collection ->> '$.collectedPeriod.start'),
    'is_rejected': status IN ('unsatisfactory', 'entered-in-error')
};

CREATE TEMP TABLE fhir_specimen AS
SELECT id, min(describe_specimen(type, collection, status)) AS details
FROM resource
WHERE resourceType = 'Specimen'
GROUP BY id;

CREATE TEMP VIEW fhir_observation AS
WITH linked AS NOT MATERIALIZED (
    SELECT r.*, CASE WHEN contained_specimen IS NULL THEN s.details
        ELSE describe_specimen(
            contained_specimen -> 'type', contained_specimen -> 'collection', contained_specimen ->> 'status'
        )
    END AS details
    FROM (
        SELECT
            *,
            get_reference_key(specimen) AS specimen_key,
            find_contained(contained, specimen.reference) AS contained_specimen
        FROM patient_resource
        WHERE resourceType = 'Observation'
    ) AS r
    LEFT JOIN (FROM resource_alias WHERE resourceType = 'Specimen') AS a ON a.alias = r.specimen_key
    LEFT JOIN fhir_specimen AS s ON s.id = coalesce(a.id, r.specimen_key)
),

observation AS NOT MATERIALIZED (
    SELECT
        patient_id, status, code, valueQuantity, valueInteger, valueString, component, bodySite, category,
        coalesce(
            effectiveDateTime, effectiveInstant, effectivePeriod.start, effectivePeriod."end",
            effectiveTiming ->> '$.event[0]', effectiveTiming ->> '$.repeat.boundsPeriod.start',
            details.collected_at, issued
        ) AS date_text,
        -- The display of a reference is often only an accession number.
        coalesce(
            details.fluid,
            if(regexp_matches(specimen.display, '\d'), find_other_fluid(specimen.display), specimen.display)
        ) AS fluid,
        CASE
            WHEN resource_error IS NOT NULL THEN resource_error
            WHEN details.is_rejected THEN 'the specimen was rejected'
            WHEN (focus ->> '$[0].reference') <> subject.reference
                AND regexp_matches(focus ->> '$[0].reference', '(^|/)(Patient|RelatedPerson|Device|Group)/')
                THEN 'the subject is not a patient'
        END AS exclusion_reason
    FROM linked
),

observed_value AS (
    SELECT
        patient_id, status, date_text, fluid, exclusion_reason, bodySite, category, NULL AS panel,
        code AS concept, valueQuantity AS quantity, coalesce(valueInteger, valueString) AS value_text
    FROM observation
    WHERE component[1] IS NULL OR coalesce(valueQuantity.value, valueInteger, valueString) IS NOT NULL
    UNION ALL
    SELECT
        patient_id, status, date_text, fluid, exclusion_reason, bodySite, category, get_concept_text(code),
        part.code, part.valueQuantity, coalesce(part.valueInteger, part.valueString)
    FROM (SELECT *, unnest(component) AS part FROM observation WHERE component[1] IS NOT NULL)
),

bundled_loinc AS (SELECT list(code) AS codes FROM vocab.lab_code WHERE system = 'loinc'),

coded AS (
    SELECT
        *,
        CASE WHEN len(loincs) > 1
            THEN coalesce(
                list_filter(loincs, LAMBDA c: list_contains(bundled_loinc.codes, c.code))[1].code, loincs[1].code
            )
            ELSE loincs[1].code
        END AS loinc,
        CASE WHEN loinc IS NULL THEN find_code(concept, 'mimic.*labitems') END AS mimic_item
    FROM (
        SELECT
            *,
            list_filter(concept.coding, LAMBDA c: contains(c.system, 'loinc') OR ends_with(c.system, '113883.6.1'))
                AS loincs
        FROM observed_value
    ), bundled_loinc
)

SELECT
    patient_id,
    complete_to_middle_day(date_text) AS measured_at,
    CASE WHEN strlen(date_text) <= 7 THEN date_text END AS partial_date,
    coalesce(quantity.value, value_text) AS value,
    quantity.comparator,
    CASE WHEN loinc IS NOT NULL THEN 'loinc' WHEN mimic_item IS NOT NULL THEN 'mimic' END AS system,
    coalesce(loinc, mimic_item, concept.coding[1].code) AS code,
    get_concept_text(concept) AS test,
    -- A LOINC code states its own specimen, so only a Specimen overrides it.
    coalesce(fluid, CASE WHEN loinc IS NULL
        THEN find_other_fluid(concat_ws(' ', get_concept_name(parse_concept(bodySite)), category, panel))
    END) AS specimen,
    -- The code is UCUM, unless it is only an annotation or some other system's number.
    CASE WHEN regexp_full_match(quantity.code, '\d+|\{.*\}') THEN quantity.unit
        ELSE coalesce(quantity.code, quantity.unit)
    END AS unit,
    status,
    exclusion_reason
FROM coded;
