import shutil
from importlib.util import find_spec

import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge import formats
from pyrepurpose.ingest.knowledge.catalog import find_public_files, list_public_files
from pyrepurpose.ingest.knowledge.public_data import load_knowledge
from pyrepurpose.pipeline import planner
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import fetch_rows

FILES = {file.table: file for file in list_public_files()}
SOURCES = sorted({file.source.name for file in list_public_files()})
TABLES = ("drug", "target", "side_effect", "phenotype", "disease_gene", "indication", "similarity")


def copy_sources(knowledge_directory, directory, *sources):
    for source in sources:
        shutil.copytree(knowledge_directory / source, directory / "subset" / source)
    return directory / "subset"


def fetch_tables(cli):
    return [cli.fetch_rows(f"FROM knowledge.{table} ORDER BY ALL") for table in TABLES]


def test_indications_use_terminology_keys(knowledge_database):
    rows = knowledge_database.fetch_rows(
        "SELECT * FROM knowledge.indication WHERE NOT evaluation_only ORDER BY ALL"
    )
    assert [row[:3] for row in rows] == [
        ("lrssl", "albuterol", "asthma"),
        ("lrssl", "colchicine", "gout"),
        ("ndfrt", "albuterol", "asthma"),
        ("ndfrt", "allopurinol", "gout"),
        ("ndfrt", "aspirin", "gout"),
        ("ndfrt", "atenolol", "hypertension"),
        ("ndfrt", "metformin", "type 2 diabetes"),
        ("pharmacotherapydb", "ibuprofen", "gout"),
    ]


def test_sider_indications_are_evaluation_only(knowledge_database):
    pair = "WHERE drug = 'metformin' AND disease = 'bronchitis'"
    sets = f"SELECT indication_set, evaluation_only FROM knowledge.indication {pair} ORDER BY 1"
    assert knowledge_database.fetch_rows(sets) == [
        ("sider_indication", True),
        ("sider_mention", True),
    ]
    assert knowledge_database.fetch_rows(f"FROM model.training_indication {pair}") == []


def test_load_resolves_obsolete_ids_and_excludes_irrelevant_rows(knowledge_database):
    assert knowledge_database.fetch_rows(
        "SELECT protein, source FROM knowledge.target WHERE drug = 'metformin'"
    ) == [
        ("P00003", "drugbank"),  # by its earlier id, and without the enzyme
        ("P00003", "drugcentral"),
    ]
    hpo = "SELECT phenotype FROM knowledge.phenotype WHERE source = 'hpo' AND disease = 'gout'"
    assert knowledge_database.fetch_rows(hpo) == [("HP:1",), ("HP:3",)]
    assert knowledge_database.fetch_rows(
        "SELECT source FROM knowledge.disease_gene WHERE disease = 'gout'"
    ) == [
        ("diseases",),  # by the gene's earlier symbol
        ("disgenet",),
    ]
    assert knowledge_database.fetch_rows(
        "FROM knowledge.disease_term WHERE disease = 'asthma'"
    ) == [("asthma", "DOID:11")]
    assert knowledge_database.fetch_rows("FROM vocab.disease WHERE disease = 'lung'") == []


def test_status_lists_unmapped_terms(knowledge_database):
    status = knowledge_database("status", "--format", "json").json
    assert {(row["term"], row["detail"]) for row in status["unmapped"]} == {
        ("CID100000999", "SIDER: trans"),
        ("umls:C7777777", "disgenet genes: Unheard-of syndrome"),
    }
    dropped = {(row["step"], row["reason"]): row["n_rows"] for row in status["dropped"]}
    assert dropped["side effects", "drug not mapped"] == 2
    assert dropped["targets", "not a human protein"] == 1


@pytest.mark.parametrize(
    ("sources", "count_query", "expected"),
    [
        (["drugcentral"], "SELECT count(*) FROM knowledge.structure", 7),
        (["sider"], "SELECT count(*) FROM knowledge.side_effect WHERE drug = 'aspirin'", 3),
        (["hsdn"], "SELECT count(DISTINCT disease) FROM knowledge.phenotype", 5),
        (["disease_ontology", "hpo"], "SELECT count(DISTINCT disease) FROM knowledge.phenotype", 3),
        (["lrssl", "pharmacotherapydb"], "SELECT count(*) FROM model.training_indication", 3),
        (
            [source for source in SOURCES if source not in ("mesh", "drugcentral_identifiers")],
            "SELECT count(*) FROM knowledge.disease_term WHERE disease = 'type 2 diabetes'",
            1,
        ),
    ],
)
def test_load_accepts_subset_of_sources(
    knowledge_database_copy, knowledge_directory, tmp_path, sources, count_query, expected
):
    with knowledge_database_copy.open_for_write() as connection:
        load_knowledge(
            Load(connection, "knowledge"), copy_sources(knowledge_directory, tmp_path, *sources)
        )
        assert fetch_rows(connection, count_query) == [(expected,)]


def test_reload_is_idempotent_and_unload_keeps_alignment_cache(
    knowledge_database_copy, knowledge_directory
):
    original_tables, alignments = (
        fetch_tables(knowledge_database_copy),
        knowledge_database_copy.fetch_rows("FROM knowledge.alignment"),
    )
    knowledge_database_copy("load", "knowledge", knowledge_directory)
    assert fetch_tables(knowledge_database_copy) == original_tables
    assert "Nothing to recompute" in knowledge_database_copy("refresh").stderr
    knowledge_database_copy("unload", "knowledge")
    knowledge_database_copy("refresh")
    assert not any(fetch_tables(knowledge_database_copy))
    assert knowledge_database_copy.fetch_rows("FROM results.candidate") == []
    assert knowledge_database_copy.fetch_rows("FROM knowledge.alignment") == alignments


def test_missing_extra_reports_install_command(cli, knowledge_directory, tmp_path, monkeypatch):
    def find_spec_without_extra(name):
        return None if name in ("obonet", "pyopal", "CDPL") else find_spec(name)

    monkeypatch.setattr(formats, "find_spec", find_spec_without_extra)
    monkeypatch.setattr(planner, "find_spec", find_spec_without_extra)
    install = 'pip install ".[knowledge]"'
    assert install in cli.assert_fails("load", "knowledge", knowledge_directory)
    cli(
        "load",
        "knowledge",
        copy_sources(knowledge_directory, tmp_path, "drugcentral", "uniprot", "sider"),
    )
    stderr = cli("refresh").stderr
    for source in ("chemical", "target"):
        assert any(source in line and install in line for line in stderr.splitlines())
    assert cli.fetch_rows("SELECT DISTINCT source FROM knowledge.similarity") == [("side_effect",)]


def test_load_rejects_invalid_directory(cli, knowledge_directory, tmp_path):
    with pytest.raises(UserError, match="no file of a known source"):
        find_public_files(tmp_path)
    directory = copy_sources(knowledge_directory, tmp_path, "uniprot")
    assert "name no drug or disease" in cli.assert_fails("load", "knowledge", directory)
    (directory / "other.fasta").write_text(">P00001\nMK\n")
    with pytest.raises(UserError, match="both match the same file"):
        find_public_files(directory)


@pytest.mark.parametrize(
    ("table", "content", "message"),
    [
        ("doid", "<!DOCTYPE html><p>Sign in", "a web page"),
        ("doid", "just words", "no disease_ontology records|not an OBO file"),
        ("uniprot", ">sp|P00001|X_HUMAN / MK12", "line 1: not a UniProt entry"),
        ("mesh", "<DescriptorRecordSet><Descr", "invalid MeSH XML"),
        ("sider_effect", "CID1,CID0,C1,PT,C1,Rash", "line 1: 1 cells, where sider has 6"),
        ("drugcentral_structure", "ID,INN,InChIKey / 1,a,K", "no column 'smiles'"),
    ],
)
def test_read_public_file_rejects_invalid_content(write_text_file, table, content, message):
    with pytest.raises(UserError, match=message):
        formats.read_public_file(FILES[table], write_text_file(content))


def test_user_disease_terms_rekey_loaded_data(knowledge_database_copy, write_text_file):
    terms = write_text_file(
        "disease,name,mesh_id / Chest cold,,D001991 / gout,Podagra,", "terms.csv"
    )
    knowledge_database_copy(
        "load",
        "indications",
        write_text_file("drug,disease / aspirin,podagra / aspirin,Bronchitis"),
    )
    knowledge_database_copy("load", "diseases", terms)
    query = "SELECT disease FROM knowledge.indication WHERE indication_set = 'default' ORDER BY 1"
    assert knowledge_database_copy.fetch_rows(query) == [("chest cold",), ("gout",)]
    assert knowledge_database_copy.fetch_rows(
        "SELECT term FROM knowledge.disease_term WHERE disease = 'chest cold'"
    )
    conflicting_terms = write_text_file("disease,name / gout,flare / asthma,flare")
    assert "line 3: 'flare' stands for both" in knowledge_database_copy.assert_fails(
        "load", "diseases", conflicting_terms
    )
