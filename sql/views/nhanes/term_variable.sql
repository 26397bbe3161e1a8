-- One row per condition or test and survey variable that it names, with the variable's load state.
CREATE VIEW nhanes.term_variable AS
WITH term AS (
    SELECT 'condition' AS term_type, lower(disease) AS term, upper(variable) AS variable, origin FROM nhanes.question
    UNION ALL
    SELECT 'test' AS term_type, lower(lab) AS term, upper(variable) AS variable, origin FROM nhanes.lab_variable
)

SELECT
    term_type, -- condition or test
    term, -- Its key
    variable, -- CDC's name, in upper case
    origin, -- bundled or user
    CASE
        WHEN variable IN (SELECT variable FROM nhanes.cycle_variable) THEN 'loaded'
        WHEN variable IN (SELECT variable FROM nhanes.file_variable WHERE NOT was_read) THEN 'not read'
        ELSE 'absent'
    END AS state -- loaded; not read, if the term is newer than the load; or absent from the files
FROM term
