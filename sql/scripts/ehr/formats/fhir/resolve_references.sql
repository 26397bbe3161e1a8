-- FHIR references. Each becomes a key: a resource id, or system|value for an identifier.

-- Patient/1, a full URL with or without a version, and urn:uuid:1 all refer to 1.
CREATE TEMP MACRO get_reference_key(target) AS
    CASE
        WHEN target.reference IS NULL OR starts_with(target.reference, '#')
            THEN coalesce(target.identifier.system, '') || '|' || target.identifier.value
        WHEN contains(target.reference, '?') THEN regexp_replace(
            try(url_decode(nullif(regexp_extract(target.reference, '\?identifier=([^&]+)$', 1), ''))),
            '^([^|]*)$', '|\1'
        )
        ELSE nullif(regexp_extract(split_part(target.reference, '/_history/', 1), '[^/:]*$'), '')
    END;

-- The resource type that a reference states, or NULL.
CREATE TEMP MACRO get_reference_type(target) AS
    CASE WHEN starts_with(target.reference, 'Patient/') THEN 'Patient' ELSE coalesce(
        nullif(regexp_extract(target.reference, '(?:^|/)([A-Z][A-Za-z]+)(?:\?.*|/[^/]+(?:/_history/.*)?)$', 1), ''),
        parse_filename(target.type)
    ) END;

-- Other keys of a resource: its identifiers, with and without their system, and the ids of the patient
-- records that it replaced. A key that several resources share is omitted.
CREATE TEMP TABLE resource_alias AS
WITH target AS (
    SELECT
        resourceType,
        id,
        parse_identifiers(identifier) AS identifiers,
        list_filter(parse_links(link), LAMBDA l: l.type = 'replaced-by')[1].other AS successor
    FROM resource
    WHERE resourceType IN ('Patient', 'Specimen', 'Medication')
),

keyed AS (
    SELECT
        resourceType,
        coalesce(get_reference_key(successor), id) AS id,
        unnest(list_concat(
            list_transform(identifiers, LAMBDA i: i.system || '|' || i.value),
            list_transform(identifiers, LAMBDA i: '|' || i.value),
            CASE WHEN successor IS NOT NULL THEN [target.id] END
        )) AS alias
    FROM target
)

SELECT resourceType, alias, min(id) AS id FROM keyed WHERE alias IS NOT NULL GROUP BY ALL HAVING min(id) = max(id);

-- Resources with their patient, and the drop reasons that apply to every resource type.
CREATE TEMP VIEW patient_resource AS
SELECT
    r.*,
    coalesce(a.id, r.subject_key) AS patient_id,
    CASE
        WHEN get_reference_type(r.subject) <> 'Patient' THEN 'the subject is not a patient'
        WHEN json_array_length(r.modifierExtension) > 0 THEN 'has a modifier extension'
    END AS resource_error
FROM (SELECT *, get_reference_key(subject) AS subject_key FROM resource) AS r
LEFT JOIN (FROM resource_alias WHERE resourceType = 'Patient') AS a ON a.alias = r.subject_key;
