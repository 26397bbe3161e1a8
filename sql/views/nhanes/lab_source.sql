-- One row per test, cycle and variable that measures it. A user's variable for a test overrides the
-- bundled ones in the cycles that have it.
CREATE VIEW nhanes.lab_source AS
WITH measured AS (
    SELECT DISTINCT lower(term.lab) AS lab, loaded.cycle, loaded.variable, loaded.variable_id,
        coalesce(term.factor, 1) AS factor
    FROM nhanes.lab_variable AS term
    JOIN nhanes.cycle_variable AS loaded ON loaded.variable = upper(term.variable)
    QUALIFY rank() OVER (PARTITION BY lower(term.lab), loaded.cycle ORDER BY term.origin = 'bundled') = 1
),

calibration AS (
    SELECT upper(variable) AS variable, cycle, slope, intercept
    FROM nhanes.calibration
    QUALIFY row_number() OVER (PARTITION BY upper(variable), cycle ORDER BY origin = 'bundled', variable) = 1
)

SELECT
    measured.lab, -- The test's key
    CAST(dense_rank() OVER (ORDER BY measured.lab) - 1 AS INTEGER) AS lab_number, -- Its zero-based alphabetical index
    measured.cycle, -- The cycle
    measured.variable, -- CDC's name for the result
    measured.variable_id, -- Its id in nhanes.response
    measured.factor, -- Converts it to the standard unit
    measured.factor * coalesce(calibration.slope, 1) AS slope, -- Converts and calibrates it, with intercept
    measured.factor * coalesce(calibration.intercept, 0) AS intercept, -- In the standard unit
    coalesce(lab.possible_low, -1e30) AS possible_low, -- Lower results are recording errors
    coalesce(lab.possible_high, 1e30) AS possible_high, -- Higher results are recording errors
    coalesce(lab.in_paper, false) AS in_paper, -- One of the published method's tests
    count(*) OVER (PARTITION BY measured.lab, measured.cycle) > 1 AS is_repeated -- One of several readings
FROM measured
LEFT JOIN calibration ON calibration.variable = measured.variable AND calibration.cycle = measured.cycle
LEFT JOIN vocab.lab ON lab.lab = measured.lab
