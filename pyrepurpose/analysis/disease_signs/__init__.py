"""Disease signs: the association of each disease with each laboratory test in NHANES."""
