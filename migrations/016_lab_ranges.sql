-- One row per test whose values are checked against its other units. Limits are in the standard unit.
CREATE TABLE vocab.lab_range (
    lab VARCHAR PRIMARY KEY, -- The test's key
    extreme_low DOUBLE, -- True results below this are very rare
    extreme_high DOUBLE, -- True results above this are very rare
    median_low DOUBLE, -- The median of any cohort, however ill, is above this
    median_high DOUBLE, -- The median of any cohort, however ill, is below this
    min_mixture_ratio DOUBLE, -- A smaller ratio between two modes can be real. NULL if any ratio can
    origin VARCHAR NOT NULL DEFAULT 'user' -- bundled or user
);
