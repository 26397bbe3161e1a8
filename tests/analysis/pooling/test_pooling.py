import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import combine_effects

from pyrepurpose.analysis.pooling.meta_analysis import fit_random_effects

SITE_ESTIMATES = st.lists(
    st.tuples(st.floats(-50, 50), st.floats(0.01, 20)), min_size=2, max_size=12
)
# Each drug's effect on LDL, its error and any status, at the sites a, b and c.
REPORTS = {
    "agreed": ["-30,2,", "-38,3,", "-25,2,"],
    "opposed": ["-30,2,", "-28,2,", "9,2,"],
    "heterogeneous": ["-30,1,", "0.5,1,", "-0.5,1,"],
    "weak": ["-3,2,", "-3,2,", "-3.1,2,"],
    "negligible": ["1,2,", "-1,2,", "0.2,2,"],
    "imprecise": ["1,20,", "-1,21,ok", "2,22,inconclusive"],
    "accumulated": ["-3,1.8,inconclusive", "-3.2,1.9,Inconclusive", "-3.1,2,inconclusive"],
    "supported": ["-20,2,", "-15,12,inconclusive", "-14,11,inconclusive"],
    "unlisted": ["-20,2.1,", "-22,2,few days before start", ",,suppressed"],
    "single": ["-20,2,", ",,too few patients", ",,too few patients"],
    "biased": ["-20,2,", "-22,2,present before start", "-19,2,present before start"],
    "unchecked": ["-3,2,", "-3,2,", "-9,2,present before start"],
    "confirmed": ["-20,2,", "-21,2,", "-19,2,present before start"],
    "collinear": ["-20,2,", "-5,9,inseparable", "-40,9,inseparable"],
    "misscaled": ["-20,2,", "-21,2,", "-20000,2,"],
}


def pool_one_group(effect, std_error):
    return fit_random_effects(np.zeros(len(effect), int), 1, np.array(effect), np.array(std_error))


@pytest.fixture(scope="module")
def pooled_cli(create_cli, tmp_path_factory):
    directory, cli = tmp_path_factory.mktemp("sites"), create_cli()
    for index, site in enumerate("abc"):
        lines = [f"{drug},ldl,100,7,{reports[index]}" for drug, reports in REPORTS.items()]
        header = "drug,lab,n_patients,n_prescriptions,effect,std_error,status"
        (directory / f"{site}.csv").write_text("\n".join([header, *lines]))
    cli("load", "effects", *directory.iterdir())
    cli("refresh")
    return cli


@pytest.fixture(scope="module")
def pooled(pooled_cli):
    return pooled_cli.fetch_frame("FROM results.pooled_effect").set_index("drug")


@given(SITE_ESTIMATES)
def test_random_effects_fit_matches_statsmodels(sites):
    effect, std_error = np.array(sites).T
    fit = pool_one_group(effect, std_error)
    with np.errstate(all="ignore"):
        reference = combine_effects(effect, std_error**2, method_re="dl")
    # statsmodels lets the variance between sites fall below 0, where the method truncates it.
    is_heterogeneous = reference.tau2 > 0
    expected = {
        "effect": reference.mean_effect_re if is_heterogeneous else reference.mean_effect_fe,
        "std_error": reference.sd_eff_w_re if is_heterogeneous else reference.sd_eff_w_fe,
        "tau_squared": max(reference.tau2, 0),
        "i_squared": reference.i2 if is_heterogeneous else 0,
        "cochran_q": reference.q,
        "heterogeneity_p_value": reference.test_homogeneity().pvalue,
    }
    actual = {name: getattr(fit, name)[0] for name in expected}
    assert actual == pytest.approx(expected, rel=1e-6, abs=1e-3 if reference.q < 1e-4 else 1e-6)


@given(SITE_ESTIMATES, st.floats(0.01, 100))
def test_pooled_mean_is_bounded_order_invariant_and_scale_equivariant(sites, factor):
    effect, std_error = np.array(sites).T
    mean = pool_one_group(effect, std_error).effect[0]
    assert effect.min() - 1e-9 <= mean <= effect.max() + 1e-9
    converted = pool_one_group(factor * effect[::-1], factor * std_error[::-1]).effect[0]
    assert converted == pytest.approx(factor * mean, abs=1e-6)


def test_random_effects_fit_recovers_means_and_variance():
    rng = np.random.default_rng(0)
    group = rng.permutation(np.repeat(np.arange(2000), 25))
    std_error = rng.uniform(0.5, 2, len(group))
    effect = rng.normal(group, np.hypot(1.5, std_error))
    actual = fit_random_effects(group, 2000, effect, std_error)
    assert actual.tau_squared.mean() == pytest.approx(1.5**2, rel=0.05)
    assert 0.92 < (np.abs(actual.effect - np.arange(2000)) < 1.96 * actual.std_error).mean() < 0.97


def test_stored_pooled_effect_matches_statsmodels(pooled_cli, pooled):
    reference = combine_effects(np.array([-30, -38, -25]), np.array([4, 9, 4]), method_re="dl")
    row = pooled.loc["agreed"]
    low, high = reference.conf_int()[1]
    assert row[["effect", "ci_low", "ci_high", "i_squared"]].tolist() == pytest.approx(
        [reference.mean_effect_re, low, high, reference.i2]
    )
    assert (row.n_sites, row.n_patients, row.unit) == (3, 300, "mg/dL")
    assert pooled_cli.fetch_rows("SELECT DISTINCT n_prescriptions FROM results.drug_use") == [(21,)]


@pytest.mark.parametrize(
    ("drug", "sign", "status", "n_sites"),
    [
        ("agreed", -1, "ok", 3),
        ("opposed", 0, "sites disagree", 3),
        ("heterogeneous", 0, "sites disagree", 3),
        ("weak", -1, "ok", 3),
        ("negligible", 0, "ok", 3),
        ("imprecise", 0, "inconclusive", 3),
        ("accumulated", -1, "ok", 3),
        ("supported", -1, "ok", 3),
        ("unlisted", 0, "withheld by some sites", 1),
        ("single", -1, "ok", 1),
        ("biased", 0, "withheld by some sites", 1),
        ("unchecked", 0, "withheld by some sites", 2),
        ("confirmed", -1, "ok", 2),
        ("collinear", -1, "ok", 1),
        ("misscaled", -1, "ok", 2),
    ],
)
def test_pooled_effect_has_expected_sign_and_status(
    pooled_cli, pooled, drug, sign, status, n_sites
):
    assert pooled.loc[drug, ["sign", "status", "n_sites"]].tolist() == [sign, status, n_sites]
    stored_rows = pooled_cli.fetch_rows(
        f"SELECT sign, status FROM results.drug_effect WHERE drug = '{drug}'"
    )
    assert stored_rows == [(sign, status)]


def test_products_of_one_drug_merge_and_impossible_sizes_are_withheld(cli, write_lines):
    file = write_lines(
        "drug,ldl,calcium,sodium",
        "Metoprolol Tartrate,4,-30,1",
        "Metoprolol Succinate,0,0,-1",
        "b,0,12,0",
        "c,0,-9,0",
        "d,0,0.2,0",
    )
    cli("load", "effects", file)
    cli("refresh")
    assert cli.fetch_rows(
        "SELECT drug, lab, sign, status FROM results.drug_effect "
        "WHERE sign <> 0 OR status <> 'inconclusive' ORDER BY ALL"
    ) == [
        ("b", "calcium", 0, "impossible size"),
        ("c", "calcium", 0, "impossible size"),
        ("d", "calcium", 0, "impossible sizes for this test"),
        ("metoprolol", "ldl", 1, "ok"),
        ("metoprolol", "sodium", 0, "products disagree"),
    ]
    paper_query = "SELECT sign FROM paper.drug_effect WHERE lab = 'calcium' ORDER BY drug"
    assert cli.fetch_rows(paper_query) == [(1,), (-1,), (1,), (-1,)]


def test_effect_significant_only_when_pooled_is_withheld_for_confounded_drug(cli, write_lines):
    weak = [f"{site},{drug},ldl,-3,2.{n}," for n, site in enumerate("xyz") for drug in "ab"]
    header = "site,drug,lab,effect,std_error,status"
    cli("load", "effects", write_lines(header, *weak, "x,b,alt,9,1,does not last"))
    cli("refresh")
    query = "SELECT drug, sign, status FROM results.drug_effect WHERE lab = 'ldl' ORDER BY drug"
    assert cli.fetch_rows(query) == [("a", -1, "ok"), ("b", 0, "checked at no site")]
