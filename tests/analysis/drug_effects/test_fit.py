"""Compare the default method with independent implementations of the same model."""

import numpy as np
import pandas as pd
import pyfixest
import pytest
import statsmodels.api as sm

from pyrepurpose.analysis.drug_effects import batch_tables

EFFECTS_QUERY = "FROM results.drug_effect ORDER BY lab, drug"


def build_regressors(cli, results, days, lag_days):
    """Return the dense design of docs/drug-effects.md, without terms for earlier results."""
    all_times = cli.fetch_frame("SELECT measured_at FROM ehr.measurement")["measured_at"]
    years, all_years = (
        (times - pd.Timestamp(0)) / pd.Timedelta(days=365.25)
        for times in (results["measured_at"], all_times)
    )
    knots = np.quantile(np.floor(all_years * 12), np.arange(1, 6) / 6, method="inverted_cdf") / 12
    birth_years = dict(cli.fetch_rows("SELECT patient_id, birth_year FROM ehr.patient"))
    age = 1970 + years - results["patient_id"].map(birth_years)
    trend = {f"hinge{index}": np.maximum(years - knot, 0) for index, knot in enumerate(knots)}
    trend |= {"sine": np.sin(2 * np.pi * years), "cosine": np.cos(2 * np.pi * years)}
    trend |= {"years": years, "age": age**2 / 100}
    pre_start = ((days > -60) & (days <= 0)).add_prefix("pre_start_")
    within_lag = ((days > 0) & (days <= lag_days)).add_prefix("lag_")
    blocks = [days > lag_days, pre_start, within_lag, pd.DataFrame(trend)]
    columns = pd.concat(blocks, axis=1).astype(float)
    return columns.loc[:, columns.any()]


def build_earlier_terms(cli, results, lab):
    """Return the terms of the drugs whose baseline is the results after stopping."""
    rebased = cli.fetch_frame(EFFECTS_QUERY).query("lab == @lab and baseline == 'after stopping'")
    assert len(rebased) or lab != "ldl"
    eras = cli.fetch_frame("FROM ehr.drug_era").merge(rebased["drug"])
    pairs = cli.fetch_frame("FROM ehr.measurement").merge(eras)
    days = (pairs["measured_at"] - pairs["started_at"]).dt.days
    in_windows = (days > -60) & ((days <= 90) | (pairs["measured_at"] <= pairs["ended_at"]))
    terms = {
        f"earlier_{drug}": results["measured_at"]
        < results["patient_id"].map(drug_pairs.groupby("patient_id")["measured_at"].min())
        for drug, drug_pairs in pairs[in_windows].groupby("drug")
    }
    return pd.DataFrame(terms, results.index, dtype=float)


@pytest.mark.filterwarnings("ignore:.*singleton")
@pytest.mark.parametrize(("lab", "lag_days"), [("ldl", 0), ("hba1c", 45)])
def test_effects_and_clustered_errors_match_pyfixest(
    small_cohort, build_dense_timing, lab, lag_days
):
    results, days = build_dense_timing(small_cohort, lab)
    x = build_regressors(small_cohort, results, days, lag_days)
    x = x.join(build_earlier_terms(small_cohort, results, lab))
    formula = f"value ~ {' + '.join(x.columns)} | patient_id"
    expected = pyfixest.feols(formula, results.join(x), vcov={"CRV1": "patient_id"})
    effects = small_cohort.fetch_frame(EFFECTS_QUERY).query("lab == @lab")
    actual = effects.set_index("drug").dropna(subset="effect")
    drugs = actual.index
    assert set(drugs) == set(days.columns) & set(x.columns)
    np.testing.assert_allclose(actual["effect"], expected.coef()[drugs], rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(actual["std_error"], expected.se()[drugs], rtol=1e-6)


def test_adjacent_differences_match_statsmodels(small_cohort, build_dense_timing):
    results, days = build_dense_timing(small_cohort, "ldl")
    patient = results["patient_id"]
    levels = build_regressors(small_cohort, results, days, 0).join(results["value"])
    is_adjacent = results["measured_at"].groupby(patient).diff() <= pd.Timedelta(days=730)
    differences = levels.groupby(patient).diff()[is_adjacent]
    expected = sm.OLS(differences["value"], differences.drop(columns="value")).fit(
        cov_type="cluster", cov_kwds={"groups": patient[is_adjacent].factorize()[0]}
    )
    actual = small_cohort.fetch_frame("FROM results.drug_effect_sensitivity WHERE lab = 'ldl'")
    assert len(actual) >= 10
    np.testing.assert_allclose(actual["effect"], expected.params[actual["drug"]], rtol=1e-6)
    np.testing.assert_allclose(actual["std_error"], expected.bse[actual["drug"]], rtol=1e-6)


def test_fit_is_invariant_to_threads_row_order_and_batch_size(
    small_cohort, create_cli, tmp_path, monkeypatch
):
    """The batch size changes the order of additions, so it may change the rounding."""
    for path in small_cohort.records_directory.iterdir():
        pd.read_parquet(path).sample(frac=1, random_state=1).to_parquet(tmp_path / path.name)
    settings = ("--set", "lag_days=45", "--set", "lag_tests=hba1c")
    shuffled, batched = create_cli(), create_cli()
    shuffled("--threads", 1, "load", "ehr", tmp_path)
    shuffled("--threads", 1, "refresh", *settings)
    monkeypatch.setattr(batch_tables, "RESULTS_PER_BATCH", 700)
    batched("load", "ehr", tmp_path)
    batched("refresh", *settings)
    for query in (EFFECTS_QUERY, "FROM paper.drug_effect ORDER BY lab, drug"):
        expected = small_cohort.fetch_frame(query)
        pd.testing.assert_frame_equal(shuffled.fetch_frame(query), expected, check_exact=True)
        pd.testing.assert_frame_equal(batched.fetch_frame(query), expected, rtol=1e-8, atol=1e-10)


def test_refresh_rejects_unknown_test_in_lag_tests(small_cohort):
    assert "lag_tests names 'a1c'" in small_cohort.assert_fails("refresh", "--set", "lag_tests=a1c")


def test_fitted_zero_sign_is_ok_only_when_interval_is_within_margin(small_cohort):
    statuses = small_cohort.fetch_rows(
        "SELECT DISTINCT greatest(-ci_low, ci_high) < 0.1 * typical_sd, status "
        "FROM results.drug_effect JOIN vocab.lab USING (lab) "
        "WHERE sign = 0 AND status IN ('ok', 'inconclusive') ORDER BY ALL"
    )
    assert statuses == [(False, "inconclusive"), (True, "ok")]
