-- The meaning of each MEDS code. The standard does not define codes, so these are the conventions of its
-- reference converters: LAB//RESULT//item//unit, MEDICATION//START//name//ndc, LOINC/code, RxNorm//id//start.

CREATE TEMP TABLE event_code AS
WITH described AS (
    SELECT
        e.*,
        CASE WHEN contains(e.code, '//') THEN string_split(e.code, '//')
            ELSE [split_part(e.code, '/', 1), nullif(regexp_extract(e.code, '/(.*)', 1), '')]
        END AS fields,
        upper(fields[1]) AS prefix,
        m.description,
        m.unit,
        m.parent_codes,
        concat(e.code, ' ', m.parent_codes) AS codes
    FROM (
        SELECT code, count(numeric_value) > 0 AS has_numbers, bool_or(table_name = 'drug_exposure') AS is_drug_exposure
        FROM raw_events GROUP BY code
    ) AS e
    LEFT JOIN (
        SELECT code, min(description) AS description, min(parent_codes) AS parent_codes, min(unit) AS unit
        FROM raw_codes GROUP BY code
    ) AS m ON m.code = e.code
),

parsed AS (
    SELECT
        *,
        nullif(regexp_extract(codes, '(?i)(?:LOINC/+|^LAB//(?:RESULT//)?)(\d{2,6}-\d)\b', 1), '') AS loinc,
        -- OMOP_MEDS puts an OMOP concept id, not the vocabulary's own code, in a drug_exposure event.
        CASE WHEN is_drug_exposure THEN nullif(regexp_extract(code, '^[^/]+//(\d+)//(?:start|end)$', 1), '') END
            AS concept_id,
        nullif(regexp_extract(if(concept_id IS NULL, codes, parent_codes), '(?i)RxNorm/+(\d+)', 1), '') AS rxnorm,
        coalesce(
            nullif(regexp_extract(if(concept_id IS NULL, codes, parent_codes), '(?i)\bNDC/+([\d-]+)', 1), ''),
            nullif(regexp_extract(code, '^MEDICATION//.*//(\d{11})$', 1), '')
        ) AS ndc,
        starts_with(prefix, 'INFUSION') AS is_infusion,
        upper(list_filter(
            list_append(fields[2:], split_part(prefix, '_', 2)), LAMBDA f: upper(f) IN ('START', 'STOP', 'END')
        )[1]) AS boundary,
        list_filter(fields[2:], LAMBDA f: upper(f) NOT IN (
            'START', 'STOP', 'END', 'RESULT', 'SPECIMEN_COLLECTED', 'SPECIMEN_DRAWN', 'LOINC', 'RXNORM', 'NDC'
        )) AS terms,
        CASE
            WHEN prefix IN ('MEDS_BIRTH', 'DOB') OR code = 'SNOMED/184099003' THEN 'birth'
            WHEN prefix IN ('GENDER', 'SEX', 'MIMIC_IV_GENDER') THEN 'sex'
            WHEN starts_with(prefix, 'ALLERG') OR prefix = 'SUBJECT_FLUID_OUTPUT' THEN NULL
            WHEN prefix = 'ICU_CHART' THEN 'charting'
            WHEN prefix IN ('MEDICATION', 'DRUG', 'PRESCRIPTION', 'RXNORM EXTENSION', 'MIMIC_IV_DRUG')
                OR coalesce(rxnorm, ndc, concept_id) IS NOT NULL THEN 'drug'
            WHEN prefix = 'LAB' AND upper(fields[2]) IN ('SPECIMEN_COLLECTED', 'SPECIMEN_DRAWN') THEN 'collection'
            WHEN prefix IN ('LAB', 'MEASUREMENT', 'MIMIC_IV_LABITEM') OR loinc IS NOT NULL
                OR (has_numbers AND terms IN ([], ['SYSTOLIC'], ['DIASTOLIC'])) THEN 'test'
        END AS code_role,
        CASE WHEN terms IN (['SYSTOLIC'], ['DIASTOLIC']) THEN terms[1] || ' ' || fields[1]
            ELSE nullif(coalesce(terms[1], code), 'UNK')
        END AS term
    FROM described
)

SELECT
    code,
    -- In MIMIC-IV, items 5xxxx are laboratory results and items 22xxxx bedside charting.
    CASE WHEN code_role = 'test' AND regexp_full_match(term, '22\d{4}')
        AND (loinc IS NULL OR bool_or(code_role = 'test' AND regexp_full_match(term, '5\d{4}')) OVER ())
        THEN 'charting' ELSE code_role
    END AS role,
    loinc,
    rxnorm,
    ndc,
    concept_id,
    boundary,
    description,
    term,
    coalesce(nullif(terms[2], 'UNK'), unit) AS code_unit,
    CASE WHEN term IN (rxnorm, ndc, concept_id) OR is_infusion THEN description ELSE term END AS drug_name,
    is_infusion OR (boundary IS NULL AND terms[2] IS NOT NULL AND terms[2] IS DISTINCT FROM ndc) AS is_dose,
    CASE WHEN is_dose AND NOT is_infusion THEN terms[2] END AS dose_outcome,
    -- A start pairs with a stop of the same product, as far as the stops name it.
    concat_ws(
        '//',
        prefix LIKE 'INFUSION%',
        term,
        CASE WHEN bool_or(boundary <> 'START' AND contains(code, ndc)) OVER () THEN ndc END
    ) AS pair_key,
    code_role IN ('test', 'collection') AND coalesce(
        bool_or(code_role = 'collection') OVER (PARTITION BY term) AND term IS NOT NULL, false
    ) AS has_collections
FROM parsed;

CREATE TEMP VIEW coded_event AS
SELECT
    e.*,
    c.* EXCLUDE (code, role),
    -- In OMOP, a drug's code outside the drug tables records an allergy or a history.
    CASE
        WHEN c.role = 'drug' AND e.table_name IN ('observation', 'condition_occurrence', 'measurement', 'note')
            THEN NULL
        ELSE c.role
    END AS role
FROM raw_events AS e
LEFT JOIN event_code AS c ON c.code = e.code;
