import csv

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.ingest.terms.overlay import add_drug_synonyms
from pyrepurpose.terminology.drug_lexicon import ENTERAL_SITES, SITES, Lexicon
from pyrepurpose.terminology.drugs import DrugResolver, Product, resolve_products


def read_bundled_rows(table):
    with (DATA_DIRECTORY / "vocab" / f"{table}.csv").open() as file:
        return list(csv.DictReader(file))


SYSTEMIC_DRUGS = [
    row["drug"]
    for row in read_bundled_rows("drug")
    if row["is_vague"] == "false" and not row["only_site"] and row["drug"].isalpha()
]


@pytest.fixture(scope="module")
def connection(copy_database, empty_database):
    with copy_database(empty_database).open_for_write() as connection:
        yield connection


@pytest.fixture(scope="module")
def resolver(connection):
    return DrugResolver(connection)


def match_product(resolver, *fields, **named_fields):
    product = Product(*fields, **named_fields)
    return resolver.resolve_products([product])[product]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Metoprolol Succinate XL", "metoprolol"),
        ("Losartan Potassium", "losartan"),
        ("Potassium Chloride (Powder)", "potassium chloride"),
        ("Amoxicillin/Clavulanate Potassium", "amoxicillin/clavulanate"),
        ("HYDROmorphone (Dilaudid)", "hydromorphone"),
        ("Lipitor 20 mg tablet", "atorvastatin"),
        ("paracetamol", "acetaminophen"),
        ("24 HR Metformin hydrochloride 500 MG Extended Release Oral Tablet", "metformin"),
        ("Oxycodone-Acetaminophen (5mg-325mg)", "acetaminophen/oxycodone"),
        ("Vancomycin 1 g in Sodium Chloride 0.9% 250 mL", "vancomycin"),
        ("Insulin (Lantus)", "insulin glargine"),
        ("Isosorbide Dinitrate ER", "isosorbide dinitrate"),
        ("Dextrose 50%", "dextrose"),
        ("Prednisolone Sodium Phosphate", "prednisolone"),
        ("Spironol_Tab 25mg", "spironolactone"),
        ("Ciprofloxacin 400 mg in 5% dextrose", "ciprofloxacin"),
        ("Filgrastim-sndz", "filgrastim"),
        ("Oxycodone 5-10 mg", "oxycodone"),
        ("Humalog Mix 75/25", "insulin lispro"),
        ("Ferrous sulfate 325 mg (65 mg iron)", "ferrous sulfate"),
        ("Tylenol (with codeine)", "acetaminophen/codeine"),
        ("metformin 500 MG Oral Tablet [Zorbix]", "metformin"),
        ("Timolol Maleate 0.5% Ophth. Soln", "timolol (ophthalmic)"),
        ("Hydrocortisone Cream 2.5%", "hydrocortisone (topical)"),
        ("Fentanyl Patch", "fentanyl"),
        ("Albuterol Inhaler", "albuterol"),
        ("Dorzolamide/Timolol", "dorzolamide/timolol (ophthalmic)"),
        ("Trimethoprim/Polymyxin B", "polymyxin b (ophthalmic)/trimethoprim (ophthalmic)"),
    ],
)
def test_names_resolve_to_ingredients(resolver, name, key):
    result = match_product(resolver, name)
    assert (result.key, result.is_unknown) == (key, False)


@pytest.mark.parametrize(
    ("name", "route", "key"),
    [
        ("moxifloxacin", "BOTH EYES", "moxifloxacin (ophthalmic)"),
        ("moxifloxacin", "PO", "moxifloxacin"),
        ("Ciprofloxacin 0.3% Ophth Soln", "LEFT EAR", "ciprofloxacin (otic)"),
    ],
)
def test_route_determines_site(resolver, name, route, key):
    assert match_product(resolver, name, route).key == key


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Heparin Flush (10 units/ml)", "flush"),
        ("Sodium Chloride 0.9%  Flush", "flush"),
        ("0.9% Sodium Chloride", "carrier"),
        ("5% Dextrose", "carrier"),
        ("Insulin Syringe U-100", "supply"),
        ("", "no drug name"),
    ],
)
def test_non_medicine_is_no_exposure(resolver, name, reason):
    result = match_product(resolver, name)
    assert not result.drugs
    assert reason in result.exclusion_reason


@pytest.mark.parametrize("name", ["Zorblaxin 5", "Calcium Zorblate", "Desmethyl Diazepam"])
def test_unknown_drug_key_is_its_normalized_name(resolver, name):
    result = match_product(resolver, name)
    assert (result.drugs, result.is_unknown) == ((name.lower(),), True)


def read_case_matches(resolver, directory):
    with (directory / "prescriptions.csv").open() as file:
        return {row["drug"]: match_product(resolver, row["drug"]) for row in csv.DictReader(file)}


CASE_KEYS = {
    "wrong-drug": [None, "minoxidil (topical)", "", "prednisolone (ophthalmic)"],
    "lost-ingredient": [
        None,
        "hydrochlorothiazide/valsartan",
        "indapamide/perindopril",
        "hydrochlorothiazide/losartan",
    ],
    "phantom-ingredient": [
        "estradiol",
        "exenatide",
        "iohexol",
        "perindopril",
        "budesonide/formoterol",
    ],
    "negated-drugs": ["", "", "", ""],
}


@pytest.mark.parametrize("case", CASE_KEYS)
def test_regression_cases_resolve_to_expected_keys(resolver, cases, case):
    """Expected keys are in the order of the sorted names. None is unknown, and "" no exposure."""
    matches = read_case_matches(resolver, cases / case)
    keys = [None if matches[name].is_unknown else matches[name].key for name in sorted(matches)]
    assert keys == CASE_KEYS[case]


def test_brand_variants_resolve_to_distinct_ingredients(resolver, cases):
    matches = read_case_matches(resolver, cases / "brand-variants")
    expected = {
        "Zantac 360 20 mg tablet": "famotidine",
        "Sudafed PE 10 mg tablet": "phenylephrine",
        "Mylanta Gas 125 mg": "simethicone",
        "Aleve PM": "diphenhydramine/naproxen",
        "Motrin PM": "diphenhydramine/ibuprofen",
        "Excedrin PM": "excedrin pm",  # unknown: it has been sold with and without aspirin
        "Dulcolax Stool Softener": "docusate",
        "Exforge HCT": "amlodipine/hydrochlorothiazide/valsartan",
        "calcium polystyrene sulfonate powder": "calcium polystyrene sulfonate",
        "minoxidil 5% foam": "minoxidil (topical)",
        "Nicotinamide riboside": "nicotinamide riboside",
    }
    assert {name: matches[name].key for name in expected} == expected


@pytest.mark.parametrize(
    "name",
    [
        "Metformin / Newagliptin",
        "Tylenol Sinus",
        "Zestril Plus",
        "Calcium + D",
        "Diovan 80mg/12.5mg",
        "Lisinopril 20-12.5 mg",
        "Losartan K Tab",
        "Oxycodone (Percocet)",
        "Warfarin to apixaban",
        "Diluent for epoprostenol",
        "Excedrin aspirin free",
        "Codeine / Sod Nitrate",
        "Vitamin K3",
        "Dinoprost",
        "Timolol 0.5%",
        "Ciprofloxacin drops",
        "Minoxidil solution",
        "Vancomycin liquid",
        "Metoprolol, hold if dizzy",
        "Synalgos-DC",
        "Prednisone taper then stop",
        "Insulin zinc suspension",
    ],
)
def test_unexplained_name_is_unknown(resolver, name):
    result = match_product(resolver, name)
    assert (result.drugs, result.method) == ((name.lower(),), "own spelling")


def test_ambiguous_form_does_not_get_systemic_key(resolver):
    result = match_product(resolver, "Timolol", form="drops")
    assert (result.key, result.is_unknown) == ("timolol (route unknown)", True)


@given(
    st.sampled_from(SYSTEMIC_DRUGS),
    st.sampled_from(["{} zq{}", "zq{1} {0}", "{} / zq{}", "{} (zq{})"]),
    st.text("abcdefg", max_size=8),
)
def test_unknown_word_blocks_match_product(resolver, drug, template, suffix):
    result = match_product(resolver, template.format(drug, suffix))
    assert result.method == "own spelling"
    assert drug not in result.drugs


@pytest.mark.parametrize("rxnorm", [None, "11289"])
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("warfarin (on hold)", "held"),
        ("Warfarin 5 mg - DISCONTINUED", "stopped"),
        ("d/c warfarin", "stopped"),
        ("Not taking warfarin", "negated"),
        ("no Zorblaxin", "negated"),
        ("warfarin: no", "negated"),
        ("Allergy: warfarin", "allergy"),
        ("Coumadin allergy", "allergy"),
        ("warfarin or placebo", "placebo"),
        ("warfarin level", "level"),
    ],
)
def test_negated_name_is_no_exposure(resolver, name, reason, rxnorm):
    assert match_product(resolver, rxnorm="11289").key == "warfarin"
    result = match_product(resolver, name, rxnorm=rxnorm)
    assert not result.drugs
    assert reason in result.exclusion_reason


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Zyrtec Allergy", "cetirizine"),
        ("Loratadine Allergy 10 mg", "loratadine"),
        ("Tylenol No. 3", "acetaminophen/codeine"),
        ("Heparin infusion, no bolus", "heparin"),
        ("Niacin flush free", "niacin"),
        ("Bupivacaine without epinephrine", "bupivacaine"),
        ("Nifedipine ER (do not crush)", "nifedipine"),
        ("Norethindrone;Placebo", "norethindrone"),
    ],
)
def test_negation_word_in_product_name_is_exposure(resolver, name, key):
    result = match_product(resolver, name)
    assert (result.key, result.is_unknown) == (key, False)


@pytest.mark.parametrize(
    ("product", "key", "route"),
    [
        (Product("vancomycin"), "vancomycin", None),
        (Product("vancomycin", "IV"), "vancomycin", "intravenous"),
        (Product("vancomycin", "PO"), "vancomycin (oral)", "oral"),
        (Product("vancomycin injection", "per G tube"), "vancomycin (oral)", "oral"),
        (Product("vancomycin", form="capsule"), "vancomycin (oral)", "oral"),
        (Product("Vancomycin Enema"), "vancomycin (oral)", "rectal"),
        (Product("colistin tablets"), "colistin (oral)", "oral"),
        (Product("Suboxone", "SL"), "buprenorphine/naloxone (oral)", "sublingual"),
        (Product("hydrocortisone", "PR"), "hydrocortisone (rectal)", "rectal"),
        (Product("furosemide", "PO"), "furosemide", "oral"),
        (Product("furosemide", "as directed"), "furosemide", None),
        (Product("enoxaparin injection", "SubQ"), "enoxaparin", "subcutaneous"),
        (Product("Fentanyl patch"), "fentanyl", "transdermal"),
        (Product("Timoptic", rxnorm="10600"), "timolol (ophthalmic)", "ophthalmic"),
    ],
)
def test_product_resolves_to_key_and_route(resolver, product, key, route):
    result = match_product(resolver, *product)
    assert (result.key, result.route) == (key, route)


def test_oral_and_intravenous_case_has_two_keys(resolver, cases):
    with (cases / "oral-iv/prescriptions.csv").open() as file:
        products = {Product(row["drug"], row["route"]) for row in csv.DictReader(file)}
    keys = {
        product.route: result.key for product, result in resolver.resolve_products(products).items()
    }
    assert keys == {"IV": "vancomycin", "PO": "vancomycin (oral)"}


@given(
    st.lists(st.sampled_from(SYSTEMIC_DRUGS), min_size=1, max_size=3, unique=True),
    st.sampled_from(["{}", "{} 20 mg", " {} 0.5mg oral tablet", "{} ER 100 MG capsule"]),
    st.sampled_from(["/", " / ", " + ", "; ", " and "]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_keys_are_invariant_to_order_case_strength_and_form(resolver, drugs, form, separator, case):
    keys = resolver.resolve_name(case(form.format(separator.join(drugs)))).drugs
    assert [key.removesuffix(" (oral)") for key in keys] == sorted(drugs)


@given(st.text(max_size=60))
def test_any_text_gets_keys_or_exclusion_reason(resolver, text):
    result = match_product(resolver, text)
    assert bool(result.drugs) != bool(result.exclusion_reason)


def test_key_resolves_to_itself(connection, resolver):
    """A publication must load under the keys with which it was written."""
    ingredients = Lexicon.from_database(connection).ingredients.values()
    keys = {drug.get_key(site) for drug in ingredients for site in (None, *SITES, *ENTERAL_SITES)}
    assert {key: actual for key in keys if (actual := resolver.resolve_name(key).key) != key} == {}


def test_every_synonym_names_bundled_ingredients():
    ingredients = {
        key.partition(" (")[0]
        for row in read_bundled_rows("drug_synonym")
        for key in row["drug"].split("/")
    }
    assert ingredients - {"none"} <= {row["drug"] for row in read_bundled_rows("drug")}


def test_user_synonyms_take_precedence_and_matches_are_recorded(cli):
    products = [Product(name) for name in ("Ward Mix 7", "Aspirin", "Lipitor", "Zorblaxin")]
    with cli.open_for_write() as connection:
        resolve_products(connection, products)
        add_drug_synonyms(connection, [("ward mix 7", "Lasix/metformin"), ("aspirin", "none")])
        matches = resolve_products(connection, products)
    assert not matches[products[1]].drugs
    assert cli.fetch_rows("FROM vocab.drug_name WHERE name <> 'Aspirin' ORDER BY ALL") == [
        ("Lipitor", "atorvastatin", "synonym"),
        ("Ward Mix 7", "furosemide", "user's synonym"),
        ("Ward Mix 7", "metformin", "user's synonym"),
        ("Zorblaxin", "zorblaxin", "own spelling"),
    ]


def test_paper_products_resolve(resolver, shared_directory):
    with (shared_directory / "data/ccmdr/DrugEffect.csv").open() as file:
        names = [row[0] for row in csv.reader(file)][1:]
    assert len(names) == 392
    assert sum(not resolver.resolve_name(name).is_unknown for name in names) >= 0.95 * 392


def test_mimic_drug_rows_resolve(resolver, shared_directory):
    rows = duckdb.execute(
        "SELECT drug, route, count(*) FROM read_csv(?, all_varchar = true) GROUP BY ALL",
        [str(shared_directory / "data/ehr/mimic-iv-demo/hosp/prescriptions.csv.gz")],
    ).fetchall()
    matches = resolver.resolve_products(Product(name, route) for name, route, _ in rows)
    exposures = [
        (match, count) for *fields, count in rows if (match := matches[Product(*fields)]).drugs
    ]
    known_count = sum(count for match, count in exposures if not match.is_unknown)
    assert known_count >= 0.9 * sum(count for _, count in exposures) > 10_000
