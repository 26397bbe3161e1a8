import pytest

from pyrepurpose.terminology.labs import LabResolver, SourceTest
from pyrepurpose.warehouse.connection import open_read_only


@pytest.fixture(scope="module")
def resolver(empty_database):
    with open_read_only(empty_database.path) as connection:
        return LabResolver.from_database(connection)


@pytest.mark.parametrize(
    ("test", "lab"),
    [
        ({"name": "Cholesterol, HDL (serum)"}, "hdl"),
        ({"name": "Cholesterol/HDL"}, None),
        ({"name": "Glucose", "specimen": "Plasma"}, "glucose"),
        ({"name": "Glucose", "specimen": "Urine"}, None),
        ({"name": "Glucose", "specimen": "Cerebrospinal fluid"}, None),
        ({"name": "Glucose", "code": "2350-7"}, None),
        ({"name": "Glucose [Mass/volume] in Urine"}, None),
        ({"name": "Creatinine", "specimen": "urine"}, "urine_creatinine"),
        ({"name": "Creatinine, Serum", "specimen": "Urine"}, None),
        ({"name": "Neutrophils", "unit": "%"}, "neutrophils_pct"),
        ({"name": "Neutrophils", "unit": "K/uL"}, "neutrophils"),
        ({"name": "Urea", "unit": "mmol/L"}, "urea_nitrogen"),
        ({"name": "Urea", "unit": "mg/dL"}, None),
    ],
)
def test_lab_resolves_by_code_specimen_and_unit(resolver, test, lab):
    assert resolver.resolve(SourceTest(**test)) == lab


@pytest.mark.parametrize(
    ("lab", "value", "unit", "expected"),
    [
        ("hba1c", 53, "mmol/mol", 7.0),
        ("cholesterol", 5.17, "MMOL/L", 200),
        ("creatinine", 88.4, "μmol/l", 1),
        ("leukocytes", 7, "x10⁹/L", 7),
        ("leukocytes", 7000, "cells/mcL", 7),
        ("hemoglobin", 140, "g/L", 14),
    ],
)
def test_conversion_yields_standard_unit(resolver, lab, value, unit, expected):
    factor, shift = resolver.get_conversion(lab, unit)
    assert value * factor + shift == pytest.approx(expected, rel=0.002)
