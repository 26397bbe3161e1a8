import csv
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

NON_COMMERCIAL = {"drugbank", "hsdn", "lrssl", "sider"}


@pytest.fixture
def mirror(knowledge_directory, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requested_sources.append(self.path.split("/")[1])

        def log_message(self, *_):
            pass

    served_directory = shutil.copytree(knowledge_directory, tmp_path / "served_directory")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served_directory)) as server:
        server.requested_sources, server.served_directory, server.directory = (
            [],
            served_directory,
            tmp_path / "fetched",
        )
        url = f"http://127.0.0.1:{server.server_port}"
        server.command = ["fetch", "knowledge", server.directory, "--mirror", url]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read_manifest(directory):
    with (directory / "downloads.csv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_fetch_default_sources_allow_commercial_use_and_suffice_for_ddr(cli, mirror):
    assert "pass --non-commercial" in cli(*mirror.command).stderr
    assert not NON_COMMERCIAL & set(mirror.requested_sources)
    cli("load", "knowledge", mirror.directory)
    cli("refresh")
    assert cli.fetch_rows("FROM knowledge.source WHERE non_commercial OR release IS NULL") == []
    sources = "SELECT list(DISTINCT source ORDER BY source) FROM knowledge.similarity"
    assert cli.fetch_rows(sources) == [(["chemical", "gene", "ontology", "phenotype", "target"],)]
    assert cli.fetch_rows("SELECT count(*) FROM results.ddr_score WHERE disease = 'gout'") == [(7,)]


def test_fetch_non_commercial_adds_sources_and_records_licenses(cli, mirror):
    cli(*mirror.command)
    mirror.requested_sources.clear()
    cli(*mirror.command, "--non-commercial")
    assert set(mirror.requested_sources) == NON_COMMERCIAL
    files = read_manifest(mirror.directory)
    sider = files["sider/meddra_all_se.tsv.gz"]
    assert (sider["release"], sider["licence"]) == ("4.1", "CC BY-NC-SA 4.0")
    assert files["disease_ontology/doid.obo"]["release"] == "2024-01-31"
    assert files["hpo/phenotype.hpoa"]["release"] == "2025-01-16"
    non_commercial_sources = {
        name.split("/")[0] for name, row in files.items() if row["non_commercial"] == "True"
    }
    assert non_commercial_sources == NON_COMMERCIAL


def test_fetch_retries_only_failed_downloads(cli, mirror):
    ontology = mirror.served_directory / "disease_ontology/doid.obo"
    valid_content = ontology.read_text()
    ontology.write_text("<html>Moved</html>")
    shutil.rmtree(mirror.served_directory / "drugbank_vocabulary")  # an optional file
    assert "1 of the files could not be downloaded" in cli.assert_fails(*mirror.command)
    assert "disease_ontology/doid.obo" not in read_manifest(mirror.directory)
    ontology.write_text(valid_content)
    mirror.requested_sources.clear()
    assert "Skipped the optional file" in cli(*mirror.command).stderr
    assert set(mirror.requested_sources) == {"disease_ontology", "drugbank_vocabulary"}
