"""MIMIC's tables."""


def test_mimic_iii_loads_blood_results_and_main_drugs(cli, write_export, fetch_records):
    files = {
        "LABEVENTS.csv": '"ROW_ID","SUBJECT_ID","HADM_ID","ITEMID","CHARTTIME","VALUE","VALUENUM",'
        '"VALUEUOM","FLAG"\n1,3,,50931,2101-10-12 16:07:00,"99",99,"mg/dL",\n'
        '2,3,,51478,2101-10-12 16:07:00,"250",250,"mg/dL",\n'
        '3,3,,50971,2101-10-12 16:07:00,"GREATER THAN 10",,"mEq/L",\n',
        "D_LABITEMS.csv": "ROW_ID,ITEMID,LABEL,FLUID\n"
        "1,50931,Glucose,Blood\n2,51478,Glucose,Urine\n",
        "PRESCRIPTIONS.csv": "SUBJECT_ID,STARTDATE,ENDDATE,DRUG_TYPE,DRUG,ROUTE\n"
        "3,2101-10-12 00:00:00,2101-10-14 00:00:00,MAIN,Potassium Chloride,IV\n"
        "3,2101-10-12 00:00:00,2101-10-14 00:00:00,BASE,D5W,IV\n"
        "3,2101-10-12 00:00:00,2101-10-10 00:00:00,MAIN,Furosemide,IV\n",
        "PATIENTS.csv": "SUBJECT_ID,GENDER,DOB\n3,M,2025-04-11 00:00:00\n",
    }
    cli("load", "ehr", write_export(files))
    results, prescriptions, dropped = fetch_records(cli)
    assert results == [("3", "glucose", "2101-10-12 16:07:00", 99)]
    assert [row[1] for row in prescriptions] == ["potassium chloride"]
    reasons = ["unknown test", "censored (such as <0.01)", "a carrier solution"]
    assert dropped == dict.fromkeys([*reasons, "ends before it starts"], 1)
    assert cli.fetch_rows("SELECT birth_year, sex FROM ehr.patient") == [(2025, "male")]
