-- Macros that parse and read FHIR R4 elements. The parameters of from_json are in fhir_structures.py.
-- An element that is absent or has another type is NULL.

CREATE TEMP MACRO parse_resource(line) AS from_json(line, $resource);
CREATE TEMP MACRO parse_concept(element) AS from_json(element, $concept);
CREATE TEMP MACRO parse_identifiers(element) AS from_json(element, $identifiers);
CREATE TEMP MACRO parse_links(element) AS from_json(element, $links);
CREATE TEMP MACRO parse_ingredients(element) AS from_json(element, $ingredients);
CREATE TEMP MACRO parse_medications(element) AS from_json(element, $medications);
CREATE TEMP MACRO parse_dosages(element) AS
    from_json(if(starts_with(element, '{'), '[' || element || ']', element), $dosages);

-- The resource in `contained` that a reference such as #1 points to.
CREATE TEMP MACRO find_contained(contained, reference) AS
    CASE WHEN starts_with(reference, '#') THEN
        list_filter(json_extract(contained, '$[*]'), LAMBDA c: '#' || json_extract_string(c, '$.id') = reference)[1]
    END;

CREATE TEMP MACRO find_code(concept, system_pattern) AS
    list_filter(concept.coding, LAMBDA c: regexp_matches(c.system, system_pattern))[1].code;

CREATE TEMP MACRO get_concept_text(concept) AS
    coalesce(concept.text, list_filter(concept.coding, LAMBDA c: c.display IS NOT NULL)[1].display);

-- The name of a route or specimen type: from data/fhir/codes.csv, else its text, else its first code.
CREATE TEMP MACRO get_concept_name(concept) AS
    coalesce(
        list_any_value(list_transform(concept.coding, LAMBDA c: map($code_keys, $code_names)[
            if(regexp_matches(c.system, 'snomed|113883\.6\.96$'), 'snomed', parse_filename(c.system)) || '|' || c.code
        ])),
        get_concept_text(concept),
        concept.coding[1].code
    );

-- A date may be only YYYY or YYYY-MM. These complete it, and return any other text unchanged.
CREATE TEMP MACRO complete_to_last_day(date_text) AS
    CASE strlen(date_text)
        WHEN 4 THEN date_text || '-12-31'
        WHEN 7 THEN coalesce(CAST(last_day(TRY_CAST(date_text || '-01' AS DATE)) AS VARCHAR), date_text)
        ELSE date_text
    END;

CREATE TEMP MACRO complete_to_middle_day(date_text) AS
    CASE strlen(date_text) WHEN 4 THEN date_text || '-07-01' WHEN 7 THEN date_text || '-15' ELSE date_text END;
