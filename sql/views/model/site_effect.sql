-- One row per site, product and test of the loaded effects, with the check of its size.
-- Copied sites are excluded.
CREATE VIEW model.site_effect AS
WITH checked_effect AS (
    SELECT
        reported.*,
        lab.unit,
        lab.typical_sd,
        -- A skewed test, such as ALT, can move by many standard deviations; its range shows that.
        coalesce(
            abs(effect) > (SELECT CAST(value AS DOUBLE) FROM meta.setting WHERE key = 'max_effect_sd')
                * greatest(lab.typical_sd, (lab.possible_high - lab.possible_low) / 250),
            false
        ) AS is_too_large,
        status = 'ok' AND coalesce(sign <> 0, true) AND coalesce(effect <> 0, false) AS is_nonzero
    FROM knowledge.reported_effect AS reported
    ANTI JOIN model.copied_site AS copied ON copied.name = reported.name AND copied.site = reported.site
    JOIN vocab.lab AS lab ON lab.lab = reported.lab
)

SELECT
    name, -- The load's --name
    site, -- Where the effect was estimated
    product, -- The drug as named in the file
    drug, -- The drug's key
    lab, -- The test's key
    CASE WHEN status = 'inconclusive' THEN 0 ELSE sign END AS sign, -- The reported sign, if any
    effect, -- In the test's standard unit
    unit, -- That unit
    typical_sd, -- The test's standard deviation between people, in that unit
    std_error, -- As given, or from the interval or the p-value
    ci_low, -- Lower end of the 95% interval, if given
    ci_high, -- Upper end of the 95% interval, if given
    p_value, -- Two-sided, if given
    q_value, -- The p-value adjusted for false discoveries, if given
    n_patients, -- Patients in the estimate, if given
    status AS given_status, -- ok, inconclusive, or why the site withheld its sign
    CASE
        WHEN status NOT IN ('ok', 'inconclusive') THEN status
        WHEN is_too_large THEN 'impossible size'
        WHEN effect <> 0 AND count(*) FILTER (is_nonzero AND is_too_large) OVER same_test
            >= greatest(3, count(*) FILTER (is_nonzero) OVER same_test / 2.0)
            THEN 'impossible sizes for this test'
        ELSE status
    END AS status -- The same after the size check; if half of a test's sizes fail, its unit is presumed wrong
FROM checked_effect
WINDOW same_test AS (PARTITION BY name, site, lab)
