import re

from pyrepurpose.analysis.ranking.feature_table import FEATURE_SPECS, EvidenceFlags


def test_transpose_exchanges_drug_and_disease():
    spec = FEATURE_SPECS["vote"].transpose()
    assert spec.group == "similar_diseases"
    assert spec.requires == EvidenceFlags.DISEASE_SIMILARITY | EvidenceFlags.DRUG_INDICATIONS


def test_manual_lists_every_feature_with_its_constants(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "ranking.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \| ([\d.]+) \| ([\d.]+) \|", manual, re.MULTILINE)
    assert rows == [
        (spec.name, spec.group, f"{spec.scale:g}", f"{spec.prior_weight:g}")
        for spec in FEATURE_SPECS.values()
    ]
