"""Constants that fitted, loaded and pooled estimates share: statuses and the interval width."""

Z_95 = 1.959963984540054  # standard errors from an estimate to each end of its 95% interval

OK = "ok"
INCONCLUSIVE = "inconclusive"
TOO_FEW = "too few patients"
INSEPARABLE = "inseparable"
NO_UNCERTAINTY = "no error or p-value"

# The estimate is valid evidence, with its standard error.
VALID_STATUSES = (OK, INCONCLUSIVE)
# The sign is withheld for a reason that does not indicate bias. Any status in neither tuple,
# including an unknown one from a loaded file, counts as a failed diagnostic.
UNINFORMATIVE_STATUSES = (
    TOO_FEW,
    INSEPARABLE,
    NO_UNCERTAINTY,
    "suppressed",
    "impossible size",
    "impossible sizes for this test",
)
