-- One row per reported medicine and class of its ingredients. Locally applied forms have none.
CREATE VIEW nhanes.medicine_class AS
WITH component AS (
    SELECT medicine, unnest(string_split(medicine, ';')) AS name
    FROM (SELECT DISTINCT medicine FROM nhanes.prescription)
    WHERE NOT regexp_matches(medicine, '\b(ophthalmic|otic|nasal|topical)\b')
)

SELECT DISTINCT
    component.medicine, -- As in nhanes.prescription
    lower(member.drug_class) AS drug_class -- Such as statin
FROM component
JOIN nhanes.drug_class AS member
    ON starts_with(trim(replace(component.name, ',', ' ')) || ' ', lower(member.ingredient) || ' ')
