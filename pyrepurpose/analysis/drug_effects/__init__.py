"""Effects of drugs on laboratory tests, by the continuous self-controlled case series (CSCCS).

Equation numbers are those of Wen, Liu and Zhang, "Clinical connectivity map for drug repurposing".
`csccs_design` has equations 2, 4 and 5, `least_squares` minimizes equation 5, and `csccs_lasso`
minimizes equation 6. `fit` combines the numerical modules for one test, and `estimate` for all.
"""
