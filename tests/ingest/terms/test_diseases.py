from pyrepurpose.core.resources import MIGRATION_DIRECTORY
from pyrepurpose.warehouse.sql import execute


def fetch_disease_tables(cli):
    return [
        cli.fetch_rows(f"FROM vocab.{name} ORDER BY ALL") for name in ("disease", "disease_name")
    ]


def test_unload_diseases_restores_keys(
    knowledge_database_copy, knowledge_directory, write_text_file
):
    queries = [f"FROM {table} ORDER BY ALL" for table in ("vocab.disease", "vocab.disease_name")]
    queries.append("FROM knowledge.indication ORDER BY ALL")
    knowledge_database_copy(
        "load", "indications", write_text_file("drug,disease / aspirin,podagra / aspirin,Asthma")
    )
    expected = [knowledge_database_copy.fetch_rows(query) for query in queries]
    terms = write_text_file("disease,name,mesh_id / Wheeze,,D001249 / gout,Podagra,", "terms.csv")
    knowledge_database_copy("load", "diseases", terms)
    assert knowledge_database_copy.fetch_rows(queries[-1]) != expected[-1]

    assert (
        "`load knowledge` must be run again" in knowledge_database_copy("unload", "diseases").stderr
    )
    knowledge_database_copy("refresh")
    assert knowledge_database_copy.fetch_rows("SELECT is_stale FROM meta.current_run") == [(True,)]
    knowledge_database_copy("load", "knowledge", knowledge_directory)
    assert [knowledge_database_copy.fetch_rows(query) for query in queries] == expected
    assert "No diseases load" in knowledge_database_copy.assert_fails("unload", "diseases")


def test_disease_loads_accumulate_and_survive_other_term_loads(cli, write_lines):
    cli(
        "load",
        "diseases",
        write_lines("disease,name,mesh_id", "wheeze,Meißner,D001249", "wheeze,Meissner,"),
    )
    result = cli("load", "diseases", write_lines("disease,mesh_id", "whistle,D001249"))
    assert "earlier disease terms are kept" in result.stderr
    diseases, names = fetch_disease_tables(cli)
    assert [row for row in diseases if row[1] == "D001249"] == [("whistle", "D001249", "user")]
    assert {name: key for name, key, origin in names if origin == "user"} == dict.fromkeys(
        ("asthma", "wheeze", "meißner", "meissner"), "whistle"
    )
    cli("load", "terms", write_lines("lab,unit", "ferritin,ng/mL"))
    assert fetch_disease_tables(cli) == [diseases, names]


def test_migration_makes_earlier_disease_terms_unloadable(cli, write_lines):
    bundled_tables = fetch_disease_tables(cli)
    cli(
        "load", "diseases", write_lines("disease,name,mesh_id", "wheeze,,D001249", "zorbosis,zorb,")
    )
    query = "SELECT kind, name, table_name, json(cells) FROM vocab.user_term ORDER BY ALL"
    expected_terms = cli.fetch_rows(query)
    with cli.open_for_write() as connection:
        execute(connection, "DELETE FROM vocab.user_term")
        execute(connection, (MIGRATION_DIRECTORY / "018_disease_terms.sql").read_text("utf-8"))
    assert cli.fetch_rows(query) == expected_terms
    cli("unload", "diseases")
    assert fetch_disease_tables(cli) == bundled_tables
