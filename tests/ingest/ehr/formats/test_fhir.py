"""FHIR R4 resources. Each scenario is one patient of a single export, which is loaded once."""

import json

import pytest

from pyrepurpose.warehouse.sql import bind_parameters

RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
START = "2020-01-01"
LOCAL_GLUCOSE = {"text": "Glucose"}
PRESCRIPTIONS_QUERY = """
    SELECT drug, strftime(started_at, '%Y-%m-%d'), strftime(ended_at, '%Y-%m-%d'), days_supply
    FROM ehr.prescription JOIN ehr.patient USING (patient_key)
    WHERE patient_id = $patient_id ORDER BY ALL"""
RESULTS_QUERY = """
    SELECT lab, strftime(measured_at, '%Y-%m-%d'), value
    FROM ehr.measurement WHERE patient_id = $patient_id ORDER BY ALL"""

EXPOSURE_QUERY = """
    SELECT patient_id, drug, strftime(measured_at, '%Y-%m-%d')
    FROM model.exposure JOIN ehr.patient USING (patient_key) ORDER BY ALL"""


def fetch_patient_rows(cli, query, patient_id):
    return cli.fetch_rows(bind_parameters(query, patient_id=patient_id))


def make_concept(system, *codes, **elements):
    return {"coding": [{"system": system, "code": code} for code in codes], **elements}


def make_observation(value=100, **elements):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": make_concept(LOINC, "2345-7"),
        "effectiveDateTime": START,
        "valueQuantity": {"value": value, "code": "mg/dL"},
    } | elements


def make_entry(type_suffix, name="warfarin", **elements):
    medication = {"medicationCodeableConcept": name and {"text": name}}
    return (
        {"resourceType": f"Medication{type_suffix}", "status": "completed"} | medication | elements
    )


def make_request(name="warfarin", **elements):
    return make_entry("Request", name, **{"intent": "order", "authoredOn": START} | elements)


def make_step(sequence=None, **repeat):
    return {"sequence": sequence, "timing": {"repeat": repeat}}


def make_days(day_count):
    return {"value": day_count, "code": "d"}


def make_compound(*ingredients, contained=(), **elements):
    medication = {"resourceType": "Medication", "id": "c", "ingredient": ingredients, **elements}
    reference = {"reference": "#c"}
    return make_request(None, medicationReference=reference, contained=[medication, *contained])


def make_ingredient(name, **elements):
    return {"itemCodeableConcept": {"text": name}, **elements}


def make_expected_rows(*drugs):
    return [(drug, START, None, None) for drug in drugs]


SHARED_RESOURCES = [
    {
        "resourceType": "Patient",
        "id": "by-identifier",
        "identifier": [{"system": "mrn", "value": "1"}],
    },
    {
        "resourceType": "Patient",
        "id": "conditional",
        "identifier": [{"system": "mrn", "value": "2"}],
    },
    {
        "resourceType": "Patient",
        "id": "old",
        "link": [{"type": "replaced-by", "other": {"reference": "Patient/merged"}}],
    },
    {"resourceType": "Medication", "id": "lasix", "code": {"text": "Lasix"}},
    {"resourceType": "Specimen", "id": "drawn", "collection": {"collectedDateTime": "2019-05-05"}},
    {"resourceType": "Specimen", "id": "rejected", "status": "unsatisfactory"},
    {"resourceType": "Specimen", "id": "serum", "type": make_concept(SNOMED, "119364003")},
    {"resourceType": "Specimen", "id": "other", "type": make_concept(SNOMED, "119376003")},
    {"resourceType": "Condition", "id": "1"},
]
GLUCOSE = [("glucose", START, 100)]
RESULT_SCENARIOS = {
    "by-identifier": (
        [make_observation(subject={"identifier": {"system": "mrn", "value": "1"}})],
        GLUCOSE,
    ),
    "conditional": (
        [make_observation(subject={"reference": "Patient?identifier=mrn%7C2"})],
        GLUCOSE,
    ),
    "merged": ([make_observation(subject={"reference": "Patient/old"})], GLUCOSE),
    "url": (
        [make_observation(subject={"reference": "https://x/R4/Patient/url/_history/2"})],
        GLUCOSE,
    ),
    "group": ([make_observation(subject={"reference": "https://x/Group/group"})], []),
    "typed": ([make_observation(subject={"reference": "urn:uuid:typed", "type": "Location"})], []),
    "donor": ([make_observation(focus=[{"reference": "Patient/another"}])], []),
    "modified": ([make_observation(modifierExtension=[{"url": "urn:x"}])], []),
    "copy": ([make_observation(id="o1")] * 2, GLUCOSE),
    "versions": (
        [
            make_observation(id="o2", meta={"versionId": "10"}),
            make_observation(50, id="o2", meta={"versionId": "9"}),
        ],
        GLUCOSE,
    ),
    "retracted": (
        [
            make_observation(id="o3", meta={"lastUpdated": "2020-01-02T12:00:00+05:00"}),
            make_observation(
                id="o3", meta={"lastUpdated": "2020-01-02T09:00:00Z"}, status="entered-in-error"
            ),
        ],
        [],
    ),
    "timing": (
        [make_observation(effectiveDateTime=None, effectiveTiming={"event": [START]})],
        GLUCOSE,
    ),
    "collected": (
        [
            make_observation(
                effectiveDateTime=None, issued=START, specimen={"reference": "Specimen/drawn"}
            )
        ],
        [("glucose", "2019-05-05", 100)],
    ),
    "rejected": ([make_observation(specimen={"reference": "Specimen/rejected"})], []),
    "serum": (
        [make_observation(code=LOCAL_GLUCOSE, specimen={"reference": "Specimen/serum"})],
        GLUCOSE,
    ),
    "tissue": (
        [make_observation(code=LOCAL_GLUCOSE, specimen={"reference": "Specimen/other"})],
        [],
    ),
    "display": ([make_observation(code=LOCAL_GLUCOSE, specimen={"display": "Urine 24 h"})], []),
    "label": ([make_observation(code=LOCAL_GLUCOSE, specimen={"display": "Specimen 81"})], GLUCOSE),
    "category": ([make_observation(code=LOCAL_GLUCOSE, category=[{"text": "Urinalysis"}])], []),
    "site": ([make_observation(code=LOCAL_GLUCOSE, bodySite={"text": "CSF"})], []),
    "arm": ([make_observation(code=LOCAL_GLUCOSE, bodySite={"text": "Left arm"})], GLUCOSE),
    "year": ([make_observation(effectiveDateTime="2018")], [("glucose", "2018-07-01", 100)]),
    "month-of-start": ([make_observation(effectiveDateTime="2020-01"), make_request()], []),
}

ORDER = make_request(dosageInstruction=[make_step(boundsPeriod={"end": "2020-01-10"})])
ORDER_ROW = ("warfarin", START, "2020-01-10", None)
PRESCRIPTION_SCENARIOS = {
    "plan": ([make_request(intent="plan")], []),
    "reported-plan": (
        [make_request(intent="plan", reportedBoolean=True)],
        make_expected_rows("warfarin"),
    ),
    "active": ([make_request(status="active")], make_expected_rows("warfarin")),
    "active-with-supply": (
        [make_request(status="active", dispenseRequest={"expectedSupplyDuration": make_days(7)})],
        [("warfarin", START, None, 7)],
    ),
    "open-period": (
        [make_entry("Statement", status="unknown", effectivePeriod={"start": START})],
        make_expected_rows("warfarin"),
    ),
    "validity-and-supply": (
        [
            make_request(
                dispenseRequest={
                    "expectedSupplyDuration": make_days(7),
                    "validityPeriod": {"end": "2020-12-31"},
                }
            )
        ],
        [("warfarin", START, None, 7)],
    ),
    "prohibited": ([make_request(doNotPerform=True)], []),
    "draft": ([make_request(status="draft")], []),
    "held": ([make_request(status="on-hold")], []),
    "not-taken": ([make_entry("Statement", status="not-taken", effectiveDateTime=START)], []),
    "intended": ([make_entry("Statement", status="intended", effectiveDateTime=START)], []),
    "not-done": ([make_entry("Administration", status="not-done", effectiveDateTime=START)], []),
    "declined": ([make_entry("Dispense", status="declined", whenPrepared=START)], []),
    "uncollected": ([make_entry("Dispense", status="in-progress", whenPrepared=START)], []),
    "partial-period": (
        [make_entry("Statement", effectivePeriod={"start": "2019", "end": "2020-02"})],
        [("warfarin", "2019-12-31", "2020-02-29", None)],
    ),
    "concurrent": (
        [
            make_request(
                dosageInstruction=[make_step(n, boundsDuration=make_days(7)) for n in (1, 1, 2)]
            )
        ],
        [("warfarin", START, None, 14)],
    ),
    "unordered-periods": (
        [
            make_request(
                dosageInstruction=[
                    make_step(boundsPeriod={"start": "2020-02-01", "end": "2020-03-01"}),
                    make_step(boundsPeriod={"start": "2020-01-15", "end": "2020-01-31"}),
                ]
            )
        ],
        [("warfarin", "2020-01-15", "2020-03-01", None)],
    ),
    "loading-dose": (
        [
            make_request(
                dosageInstruction=[
                    make_step(1, boundsDuration=make_days(3)),
                    make_step(2, frequency=1),
                ],
                dispenseRequest={"expectedSupplyDuration": make_days(90)},
            )
        ],
        [("warfarin", START, None, 90)],
    ),
    "dose-count": (
        [
            make_request(
                dosageInstruction=[make_step(count=20, frequency=2, period=1, periodUnit="d")]
            )
        ],
        [("warfarin", START, None, 10)],
    ),
    "refill": (
        [
            make_entry(
                "Dispense",
                whenHandedOver="2020-06-01",
                daysSupply=make_days(30),
                dosageInstruction=[make_step(boundsPeriod={"start": START, "end": "2020-12-31"})],
            )
        ],
        [("warfarin", "2020-06-01", None, 30)],
    ),
    "dose-in-order": (
        [ORDER, make_entry("Administration", "Coumadin", effectiveDateTime="2020-01-10")],
        [ORDER_ROW],
    ),
    "dose-after-order": (
        [ORDER, make_entry("Administration", effectiveDateTime="2020-05-01")],
        [ORDER_ROW, ("warfarin", "2020-05-01", None, 1)],
    ),
    "dose-of-cancelled-order": (
        [ORDER | {"status": "cancelled"}, make_entry("Administration", effectiveDateTime=START)],
        [("warfarin", START, None, 1)],
    ),
    "dose-route": (
        [
            make_entry(
                "Administration",
                "timolol",
                effectiveDateTime=START,
                dosage={"route": make_concept(SNOMED, "54485002")},
            )
        ],
        [("timolol (ophthalmic)", START, None, 1)],
    ),
    "codes-only": (
        [make_request(medicationCodeableConcept=make_concept(RXNORM, "5487", "29046", "197885"))],
        make_expected_rows("hydrochlorothiazide", "lisinopril"),
    ),
    "partial-text": (
        [
            make_request(
                medicationCodeableConcept=make_concept(RXNORM, "5487", "29046", text="lisinopril")
            )
        ],
        make_expected_rows("hydrochlorothiazide", "lisinopril"),
    ),
    "ingredient-code": (
        [
            make_request(
                medicationCodeableConcept=make_concept(
                    RXNORM, "29046", text="lisinopril-hydrochlorothiazide"
                )
            )
        ],
        make_expected_rows("hydrochlorothiazide", "lisinopril"),
    ),
    "unknown-brand": (
        [
            make_request(
                medicationCodeableConcept=make_concept(RXNORM, "6809", "1", text="Zorblax 500")
            )
        ],
        make_expected_rows("metformin"),
    ),
    "unknown-ingredient": (
        [
            make_request(
                medicationCodeableConcept=make_concept(
                    RXNORM, "6809", "1", "2", text="zorblaxin-metformin"
                )
            )
        ],
        make_expected_rows("metformin", "zorblaxin-metformin"),
    ),
    "placebo": (
        [
            make_compound(
                make_ingredient("metformin"),
                code=make_concept(RXNORM, "6809", "1", text="metformin placebo"),
            )
        ],
        [],
    ),
    "displays-only": (
        [
            make_request(
                medicationCodeableConcept={
                    "coding": [
                        {"system": RXNORM, "code": "10600", "display": "timolol"},
                        {
                            "system": RXNORM,
                            "code": "1",
                            "display": "dorzolamide / timolol Ophthalmic Solution",
                        },
                    ]
                }
            )
        ],
        make_expected_rows("dorzolamide", "timolol (ophthalmic)"),
    ),
    "compound": (
        [
            make_compound(
                make_ingredient("aspirin", isActive=False),
                {"itemReference": {"reference": "#part"}},
                {"itemReference": {"reference": "Medication/lasix"}},
                {"itemReference": {"display": "metformin"}},
                code={"text": "Pharmacy mixture"},
                contained=[
                    {"resourceType": "Medication", "id": "part", "code": {"text": "warfarin"}}
                ],
            )
        ],
        make_expected_rows("furosemide", "metformin", "warfarin"),
    ),
    "excipient": (
        [
            make_compound(
                make_ingredient("metformin", isActive=True),
                make_ingredient("povidone"),
                code={"text": "metformin"},
            )
        ],
        make_expected_rows("metformin"),
    ),
    "cycle": (
        [make_compound(make_ingredient("aspirin"), {"itemReference": {"reference": "#c"}})],
        make_expected_rows("aspirin"),
    ),
}


@pytest.fixture(scope="module")
def scenarios(load_export, tmp_path_factory):
    resources = SHARED_RESOURCES + [
        {"subject": {"reference": f"Patient/{patient_id}"}} | resource
        for patient_id, (entries, _) in (RESULT_SCENARIOS | PRESCRIPTION_SCENARIOS).items()
        for resource in entries
    ]
    path = tmp_path_factory.mktemp("fhir") / "export.ndjson"
    path.write_text("".join(json.dumps(resource) + "\n" for resource in resources))
    return load_export(path)


@pytest.fixture(scope="module")
def elements(load_export, cases):
    return load_export(cases / "fhir-elements")


@pytest.mark.parametrize("patient_id", RESULT_SCENARIOS)
def test_observations_give_expected_results(scenarios, patient_id):
    assert (
        fetch_patient_rows(scenarios, RESULTS_QUERY, patient_id) == RESULT_SCENARIOS[patient_id][1]
    )


@pytest.mark.parametrize("patient_id", PRESCRIPTION_SCENARIOS)
def test_medications_give_expected_prescriptions(scenarios, patient_id):
    assert (
        fetch_patient_rows(scenarios, PRESCRIPTIONS_QUERY, patient_id)
        == PRESCRIPTION_SCENARIOS[patient_id][1]
    )


def test_unused_resources_are_counted(scenarios, fetch_records):
    dropped = fetch_records(scenarios)[2]
    assert dropped["a copy or an earlier version of a resource"] == 3
    assert dropped["the subject is not a patient"] == 3
    assert dropped["another kind of resource"] == 1
    assert dropped["dated only to a month or year in which exposure changes"] == 1


def test_elements_case_keeps_only_blood_results(elements):
    query = "SELECT patient_id FROM ehr.measurement WHERE lab = 'glucose' ORDER BY ALL"
    assert elements.fetch_rows(query) == [("last-day",), ("month",), ("zone",)]


@pytest.mark.parametrize(
    ("patient_id", "expected"),
    [
        ("taper", [("prednisone", START, None, 28)]),
        ("statement-bounds", [("warfarin", START, "2020-12-31", None)]),
        ("snomed-route", make_expected_rows("timolol (ophthalmic)")),
        ("contained-ingredient", make_expected_rows("metformin")),
        ("option", []),
        ("preparation", []),
        (
            "other-order",
            [*make_expected_rows("amoxicillin"), ("warfarin", "2021-01-01", None, None)],
        ),
    ],
)
def test_elements_case_gives_expected_prescriptions(elements, patient_id, expected):
    assert fetch_patient_rows(elements, PRESCRIPTIONS_QUERY, patient_id) == expected


def test_last_day_of_period_is_exposed(elements):
    assert elements.fetch_rows(EXPOSURE_QUERY) == [("last-day", "warfarin", "2020-01-10")]


def test_ongoing_case_is_exposed_until_asserted(load_export, cases):
    assert load_export(cases / "fhir-ongoing").fetch_rows(EXPOSURE_QUERY) == [
        ("a", "metformin", "2020-06-01"),
        ("a", "metformin", "2021-06-01"),
    ]


def test_only_open_active_orders_are_ongoing(scenarios):
    query = (
        "SELECT patient_id FROM ehr.prescription JOIN ehr.patient USING (patient_key) "
        "WHERE status = 'ongoing' ORDER BY ALL"
    )
    assert scenarios.fetch_rows(query) == [("active",), ("open-period",)]


def test_combination_case_has_each_ingredient_once(load_export, cases, fetch_records):
    prescriptions = fetch_records(load_export(cases / "fhir-combination"))[1]
    assert [f"{row[0]} {row[1]}" for row in prescriptions] == [
        *("a acetaminophen", "a aspirin", "a caffeine", "b drospirenone", "b ethinyl estradiol"),
        *("c hydrochlorothiazide", "c lisinopril", "d metformin", "d sitagliptin"),
    ]


def iterate_mutations(element):
    """Yield copies of `element` with one nested value replaced by a value of another type."""
    yield from (None, "x", -1e300, [], [None], {})
    if isinstance(element, dict):
        for key, value in element.items():
            yield from (element | {key: mutation} for mutation in iterate_mutations(value))
    elif isinstance(element, list | tuple) and element:
        yield from ([mutation, *element[1:]] for mutation in iterate_mutations(element[0]))


def test_malformed_elements_do_not_abort_the_load(cli, write_export):
    scenarios = (RESULT_SCENARIOS | PRESCRIPTION_SCENARIOS).values()
    subject = {"subject": {"reference": "Patient/1"}}
    resources = SHARED_RESOURCES + [
        subject | entry for entries, _ in scenarios for entry in entries
    ]
    mutations = [mutation for resource in resources for mutation in iterate_mutations(resource)]
    valid = make_request("digoxin", subject={"reference": "Patient/valid"})
    cli("load", "ehr", write_export({"export.ndjson": [valid, *mutations]}))
    assert fetch_patient_rows(cli, PRESCRIPTIONS_QUERY, "valid") == make_expected_rows("digoxin")


def test_skipped_files_are_counted_but_not_named(cli, write_export):
    files = {
        "Observation.ndjson": [make_observation(subject={"reference": "Patient/1"})],
        "Jane_Roe.json": [{"resourceType": "Bundle"}],
        "John_Roe.json": '{\n"resourceType": "Bundle"\n}',
    }
    message = cli("load", "ehr", write_export(files)).stderr
    assert "Skipped 1 of 3 JSON files: a bundle" in message
    assert "Skipped 1 of 3 JSON files: not one FHIR resource per line" in message
    assert "Roe" not in message


def test_invalid_utf8_is_rejected_with_its_line(cli, write_export):
    content = b'\xef\xbb\xbf{"resourceType": "Observation"}\n{"id": "\xb5"}\n'
    assert "line 2" in cli.assert_fails(
        "load", "ehr", write_export({"Observation.ndjson": content})
    )


def test_export_with_one_file_per_resource_type_loads(cli, write_export, fetch_records):
    def make_loinc(code):
        codings = [{"system": "urn:local", "code": "x"}, {"system": LOINC, "code": code}]
        return {"coding": codings}

    def make_result(code, value=None, **elements):
        quantity = {"valueQuantity": {"value": value, "code": "mg/dL"}} if value else {}
        resource = {"resourceType": "Observation", "effectiveDateTime": "2020-01-01T23:30:00-05:00"}
        return resource | subject | {"code": code} | quantity | elements

    def make_order(**elements):
        resource = {"resourceType": "MedicationRequest", "authoredOn": "2020-02-01"}
        return resource | subject | elements

    subject = {"subject": {"reference": "urn:uuid:a-1"}}
    pressure = [{"code": make_loinc("8480-6"), "valueQuantity": {"value": 120, "code": "mm[Hg]"}}]
    supply = {"expectedSupplyDuration": {"value": 2, "code": "wk"}, "numberOfRepeatsAllowed": 1}
    files = {
        "1.Observation.ndjson": [
            make_result(make_loinc("2345-7"), 99),
            make_result(make_loinc("85354-9"), component=pressure),
            make_result(make_loinc("2345-7"), 500, status="entered-in-error"),
            make_result({"text": "Glucose"}, 250, specimen={"reference": "Specimen/s"}),
        ],
        "Specimen.ndjson": [{"resourceType": "Specimen", "id": "s", "type": {"text": "Urine"}}],
        "Medication.ndjson": [{"resourceType": "Medication", "id": "m", "code": {"text": "Lasix"}}],
        "MedicationRequest.ndjson": [
            make_order(medicationReference={"reference": "Medication/m"}, dispenseRequest=supply),
            make_order(medicationReference={"reference": "Medication/absent"}),
            make_order(
                medicationReference={"reference": "#c"},
                contained=[{"resourceType": "Medication", "id": "c", "code": {"text": "Warfarin"}}],
            ),
        ],
    }
    cli("load", "ehr", write_export(files))
    results, prescriptions, dropped = fetch_records(cli)
    assert [row[1:] for row in results] == [
        ("glucose", "2020-01-02 04:30:00", 99),
        ("systolic_bp", "2020-01-02 04:30:00", 120),
    ]
    assert [(row[0], row[1], row[4]) for row in prescriptions] == [
        ("a-1", "furosemide", 14),
        ("a-1", "warfarin", None),
    ]
    assert cli.fetch_rows("SELECT refills FROM ehr.prescription WHERE drug = 'furosemide'") == [
        (1,)
    ]
    missing_reason = "refers to a Medication that the export lacks"
    assert dropped == {"cancelled or entered in error": 1, "unknown test": 1, missing_reason: 1}
