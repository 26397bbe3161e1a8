import pytest

from pyrepurpose.terminology.drug_codes import list_ndc_candidates
from pyrepurpose.terminology.drugs import DrugResolver, Product
from pyrepurpose.warehouse.connection import open_read_only

CONCEPTS = [
    (1, "IN", "zorblaxin"),
    (2, "IN", "metformin"),
    (3, "PIN", "zorblaxin maleate"),
    (4, "SCDC", "zorblaxin 5 MG"),
    (5, "SCDC", "metformin 500 MG"),
    (6, "SCD", "metformin 500 MG / zorblaxin 5 MG Oral Tablet"),
    (7, "BN", "Zorbix"),
    (8, "SBD", 'zorblaxin 5 MG Oral Tablet [Zorbix] 1"'),
    (9, "SCD", "zorblaxin 1 MG/ML Ophthalmic Solution"),
    (10, "SCD", "vancomycin 125 MG Oral Capsule"),
    (11, "IN", "vancomycin"),
]
LINKS = [
    (3, "form_of", 1),
    (4, "has_ingredient", 1),
    (5, "has_ingredient", 2),
    (6, "consists_of", 4),
    (6, "consists_of", 5),
    (7, "tradename_of", 1),
    (7, "tradename_of", 2),
    (8, "has_ingredient", 7),
    (8, "consists_of", 4),
    (9, "consists_of", 4),
    (10, "has_ingredient", 11),
    (1, "ingredient_of", 4),
    (4, "constitutes", 6),
]


def write_rrf(directory):
    directory.mkdir(parents=True)
    lines = {
        "RXNCONSO": [
            f"{rxcui}|ENG||||||9|9|{rxcui}||RXNORM|{term_type}|{rxcui}|{name}||N|4096|"
            for rxcui, term_type, name in CONCEPTS
        ],
        "RXNREL": [
            f"{part}||CUI|RO|{concept}||CUI|{relation}|1||RXNORM|||||4096|"
            for concept, relation, part in LINKS
        ],
        "RXNSAT": ["6|||9|AUI|6|||NDC|RXNORM|00093111310|N|4096|"],
    }
    for name, rows in lines.items():
        (directory / f"{name}.RRF").write_text("\n".join(rows) + "\n")


def resolve_keys(cli, *products):
    with open_read_only(cli.path) as connection:
        matches = DrugResolver(connection).resolve_products(products)
    return [matches[product].key for product in products]


def test_rxnorm_resolves_ids_ndcs_and_rare_names(cli, tmp_path):
    write_rrf(tmp_path / "rrf")
    cli("load", "rxnorm", tmp_path)
    assert resolve_keys(
        cli,
        Product(rxnorm="6"),
        Product(rxnorm="3"),
        Product(rxnorm="8"),  # not the other ingredient of its brand's other products
        Product(rxnorm="9"),
        Product("tablet", ndc="0093-1113-10"),
        Product("Zorblaxin Maleate 5 mg"),
        Product("vancomycin", rxnorm="10"),
    ) == [
        "metformin/zorblaxin",
        "zorblaxin",
        "zorblaxin",
        "zorblaxin (ophthalmic)",
        "metformin/zorblaxin",
        "zorblaxin",
        "vancomycin (oral)",
    ]
    cli("unload", "rxnorm")
    assert resolve_keys(cli, Product(rxnorm="6")) == ["rxnorm 6"]


def test_omop_vocabulary_resolves_concepts(cli, tmp_path):
    (tmp_path / "CONCEPT.csv").write_text(
        "concept_id\tconcept_name\tdomain_id\tvocabulary_id\tconcept_class_id\tconcept_code\n"
        "10\tzorblaxin\tDrug\tRxNorm\tIngredient\t1\n"
        '11\t"Z" tablet\tDrug\tRxNorm\tBranded Drug\t8\n'
        "12\tZ 30 count\tDrug\tNDC\t11-digit NDC\t00093111310\n"
    )
    (tmp_path / "CONCEPT_RELATIONSHIP.csv").write_text(
        "concept_id_1\tconcept_id_2\trelationship_id\n12\t11\tMaps to\n"
    )
    (tmp_path / "DRUG_STRENGTH.csv").write_text("drug_concept_id\tingredient_concept_id\n11\t10\n")
    cli("load", "rxnorm", tmp_path)
    keys = resolve_keys(cli, Product(concept_id="11"), Product(rxnorm="8"), Product(ndc="93111310"))
    assert keys == ["zorblaxin"] * 3


def test_load_rxnorm_rejects_missing_and_truncated_files(cli, tmp_path):
    assert "neither RXNCONSO.RRF nor" in cli.assert_fails("load", "rxnorm", tmp_path)
    write_rrf(tmp_path / "rrf")
    relations = tmp_path / "rrf/RXNREL.RRF"
    relations.write_text(relations.read_text()[:-20])
    assert "RXNREL.RRF is truncated" in cli.assert_fails("load", "rxnorm", tmp_path)
    relations.unlink()
    assert "has no RXNREL.RRF" in cli.assert_fails("load", "rxnorm", tmp_path)


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("0093-1113-10", ["00093111310"]),
        ("50580-488-2", ["50580048802"]),
        ("93111310", ["00093111310"]),
        ("1234567890", ["01234567890", "12345067890", "12345678900"]),
        ("00000000000", []),
    ],
)
def test_ndc_candidates_have_eleven_digits(text, codes):
    assert list_ndc_candidates(text) == codes
