"""Compare the published method with dense implementations of equations 5 and 6."""

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import PredefinedSplit

from pyrepurpose.warehouse.sql import bind_parameters

DESIGN_QUERY = "FROM model.csccs_design WHERE lab = $lab"


@pytest.fixture(params=["ldl", "hba1c"])  # hba1c has a lag, which the published method ignores
def lab(request):
    return request.param


@pytest.fixture
def dense_design(small_cohort, build_dense_timing, lab):
    """The results of `lab`, and the demeaned X and y."""
    results, days = build_dense_timing(small_cohort, lab)
    x, y = (
        values - values.groupby(results["patient_id"]).transform("mean")
        for values in ((days > 0).astype(float), results["value"])
    )
    return results, x, y


@pytest.fixture
def stored_effects(small_cohort, lab):
    effects = small_cohort.fetch_frame("FROM paper.drug_effect ORDER BY drug")
    return effects[effects["lab"] == lab].reset_index(drop=True)


def test_design_view_matches_dense_design(small_cohort, lab, dense_design):
    results, x, y = dense_design
    cells = small_cohort.fetch_frame(bind_parameters(DESIGN_QUERY, lab=lab))
    keys = ["patient_id", "measured_at"]
    row_index = results.set_index(keys).index
    matrix = cells.pivot(index=keys, columns="drug", values="demeaned_exposure")
    matrix = matrix.reindex(index=row_index, columns=x.columns).fillna(0)
    np.testing.assert_allclose(matrix, x, atol=1e-12)
    values = cells.groupby(keys)["demeaned_value"].first()
    np.testing.assert_allclose(values, y.set_axis(row_index)[values.index], atol=1e-9)


def test_coefficients_match_dense_lasso(dense_design, stored_effects):
    _, x, y = dense_design
    expected = Lasso(stored_effects["penalty"][0] / len(y), fit_intercept=False, tol=1e-14).fit(
        x, y
    )
    assert stored_effects["effect"].any()
    np.testing.assert_allclose(stored_effects["effect"], expected.coef_, atol=1e-8, rtol=0)


def test_penalty_matches_dense_cross_validation(small_cohort, dense_design, stored_effects):
    results, x, y = dense_design
    query = "SELECT patient_id, fold FROM model.patient_fold JOIN ehr.patient USING (patient_key)"
    fold = results["patient_id"].map(dict(small_cohort.fetch_rows(query)))
    is_repeated = results.groupby("patient_id")["value"].transform("size") > 1
    x, y, fold = x[is_repeated], y[is_repeated], fold[is_repeated]
    alphas = np.abs(x.T @ y).max() * np.geomspace(1, 1e-4, 41) / len(y)
    reference = LassoCV(alphas=alphas, cv=PredefinedSplit(fold), fit_intercept=False, tol=1e-10)
    best_index = (reference.fit(x, y).mse_path_ @ np.bincount(fold)).argmin()
    assert stored_effects["penalty"][0] == pytest.approx(alphas[best_index] * len(y))


def test_p_values_match_least_squares_refit(dense_design, stored_effects):
    results, x, y = dense_design
    effect, p_value = stored_effects["effect"], stored_effects["p_value"]
    is_selected = (effect != 0).to_numpy()
    refit = sm.OLS(y, x.loc[:, is_selected])
    refit.df_resid = len(y) - results["patient_id"].nunique() - is_selected.sum()
    np.testing.assert_allclose(p_value[is_selected], refit.fit().pvalues, rtol=1e-6)
    assert p_value[~is_selected].isna().all()
    assert (stored_effects["sign"] == np.sign(effect) * (p_value < 0.05)).all()
