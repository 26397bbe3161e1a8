import pandas as pd

from pyrepurpose.ingest.knowledge import labels
from pyrepurpose.simulation.knowledge import write_knowledge


def test_load_similarity_resolves_known_labels_and_lists_unmatched(
    knowledge_database_copy, write_text_file
):
    rows = write_text_file("a,b,similarity / DB01001,Aspirin,0.5 / XY-17,Aspirin,0.25")
    stderr = knowledge_database_copy(
        "load", "similarity", rows, "--of", "drugs", "--name", "assay"
    ).stderr
    assert "1 of its 3 drugs match nothing" in stderr
    pairs = "SELECT a, b, similarity FROM knowledge.similarity WHERE source = 'assay' AND a <> b"
    assert sorted(knowledge_database_copy.fetch_rows(pairs)) == [
        ("albuterol", "aspirin", 0.5),
        ("aspirin", "xy-17", 0.25),
    ]
    assert "XY-17" in knowledge_database_copy("status").stdout
    assert "Pass --of drugs" in knowledge_database_copy.assert_fails(
        "load", "similarity", rows, "--of", "diseases"
    )
    knowledge_database_copy("unload", "similarity", "--of", "drugs", "--name", "assay")
    assert knowledge_database_copy.fetch_rows(pairs) == []


def test_resolve_key_collisions_separates_labels_of_one_matrix():
    keys = {"Albuterol": "albuterol", "Salbutamol": "albuterol", "Ventolin": "albuterol"}
    assert labels.resolve_key_collisions(keys, [["Albuterol", "Salbutamol"]]) == keys | {
        "Salbutamol": "salbutamol"
    }


def test_load_indications_transposes_matrix_and_excludes_sider_from_training(
    knowledge_database_copy, write_text_file
):
    transposed = write_text_file(
        ",Aspirin,Metformin / D001249,1,0 / Hypertension,0,1", "SIDER_pairs.csv"
    )
    knowledge_database_copy("load", "indications", transposed, "--name", "labels")
    query = (
        "SELECT * EXCLUDE indication_set FROM knowledge.indication WHERE indication_set = 'labels'"
    )
    assert sorted(knowledge_database_copy.fetch_rows(query)) == [
        ("aspirin", "asthma", True),
        ("metformin", "hypertension", True),
    ]
    knowledge_database_copy("unload", "indications", "--name", "labels")
    assert knowledge_database_copy.fetch_rows(query) == []


def test_loaded_similarity_recovers_held_out_indications(cli, tmp_path):
    drugs, diseases = (
        [f"c{index}" for index in range(48)],
        [f"illness {index}" for index in range(36)],
    )
    simulation = write_knowledge(tmp_path, drugs, diseases, source_count=1)
    indications = pd.read_csv(simulation.indications)
    indications[~indications.drug.isin(drugs[:12])].to_csv(simulation.indications, index=False)
    cli("load", "similarity", simulation.drug_similarities["chemical"], "--of", "drugs")
    cli("load", "indications", simulation.indications)
    cli("refresh")
    scores = cli.fetch_frame("FROM results.ddr_score").pivot(index="drug", columns="disease")[
        "score"
    ]
    held_out, treats = scores.loc[drugs[:12], diseases].to_numpy(), simulation.treats[:12]
    assert (held_out[treats][:, None] > held_out[~treats]).mean() > 0.85


def test_load_indications_infers_drug_axis_from_identifiers(cli, write_text_file):
    cli("load", "indications", write_text_file(",DB00007,DB00010 / D102100,1,0 / D102300,0,0"))
    assert cli.fetch_rows("SELECT drug, disease FROM knowledge.indication") == [
        ("db00007", "d102100")
    ]
