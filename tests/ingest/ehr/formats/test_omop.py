"""The OMOP Common Data Model."""


def test_omop_loads_without_vocabulary(cli, write_export, fetch_records):
    person_id = "-9007199254740993"
    measurement = f"""person_id,measurement_concept_id,measurement_date,value_as_number,unit_concept_id,measurement_source_value,unit_source_value,operator_concept_id
{person_id},3004501.0,2020-01-01,5,8753.0,NULL,NULL,NULL
{person_id},NA,2020-01-02,140,NA,NA,mEq/L,NA
{person_id},2000000007,2020-01-02,4,0,Potassium,mEq/L,
NULL,3004501,2020-01-01,5,8753,,,
{person_id},3020399,2020-01-03,100,8840,Glucose,,
{person_id},3004501,2020-01-04,20,8840,,,4171756
"""  # noqa: E501
    drugs = f"""person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date,drug_source_value,route_concept_id
{person_id},0,2020-01-01,2020-01-09,Ciprofloxacin,4132161
{person_id},0,2020-02-01,2020-02-09,Ciprofloxacin,4184451
"""  # noqa: E501
    cli("load", "ehr", write_export({"MEASUREMENT.csv": measurement, "drug_exposure.csv": drugs}))
    results, prescriptions, dropped = fetch_records(cli)
    assert results == [
        (person_id, "glucose", "2020-01-01 00:00:00", 90.08),
        (person_id, "potassium", "2020-01-02 00:00:00", 4),
        (person_id, "sodium", "2020-01-02 00:00:00", 140),
    ]
    assert dropped == {"unknown test": 1, "censored (such as <0.01)": 1, "no patient id": 1}
    oral, ophthalmic = sorted(prescriptions, key=lambda row: row[2])
    assert oral[1] == "ciprofloxacin" != ophthalmic[1]
