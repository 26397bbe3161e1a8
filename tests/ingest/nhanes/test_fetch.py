"""`fetch nhanes`, against a local HTTP server."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pyrepurpose.ingest import download
from pyrepurpose.ingest.nhanes.cycles import read_cycles
from pyrepurpose.ingest.nhanes.fetch import select_cycles
from tests.support.nhanes import generate_cycle, write_tables

FILE_NAMES = read_cycles()["2015-2016"].file_names


class _SurveyRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/2015/DataFiles/").removesuffix(".xpt")
        self.server.request_counts[name] += 1
        failures = self.server.failures.get(name)
        failure = failures.pop(0) if failures else None
        if isinstance(failure, int):
            self.send_error(failure)
            return
        path = self.server.source_directory / f"{name}.xpt"
        body = b"<html>" if failure == "html" else path.read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:800] if failure == "truncated" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves CDC's URL paths on loopback.

    `failures` maps a file name to its first responses: a status code, "html" or "truncated".
    """
    monkeypatch.setattr(download, "INITIAL_BACKOFF_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tables = generate_cycle("2015-2016", 50)
    served_tables = {name: tables.get(name, tables["DIQ_I"]) for name in FILE_NAMES}
    with HTTPServer(("127.0.0.1", 0), _SurveyRequestHandler) as server:
        server.request_counts, server.failures = Counter(), {}
        server.source_directory = write_tables(tmp_path / "cdc", served_tables)
        server.output_directory = tmp_path / "fetched"
        options = ["--cycle", "2015-2016", "--base-url", f"http://127.0.0.1:{server.server_port}"]
        server.command = ["fetch", "nhanes", server.output_directory, *options]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_fetch_retries_failures_and_downloads_only_invalid_files_again(cli, server):
    server.failures = {"DEMO_I": [503, "truncated", 429]}
    cli(*server.command)
    assert read_files(server.output_directory) == read_files(server.source_directory)
    assert server.request_counts == Counter(FILE_NAMES) + Counter(DEMO_I=3)

    server.request_counts.clear()
    truncated_path = server.output_directory / "2015-2016" / "MCQ_I.xpt"
    truncated_path.write_bytes(truncated_path.read_bytes()[:-7])
    cli(*server.command)
    assert server.request_counts == {"MCQ_I": 1}
    assert read_files(server.output_directory) == read_files(server.source_directory)
    assert "2015-2016: 50 participants" in cli("load", "nhanes", server.output_directory).stderr


def test_fetch_reports_failures_and_leaves_no_partial_file(cli, server):
    server.failures = {"DIQ_I": ["html"], "BMX_I": [404], "CBC_I": [500] * 9}
    message = cli.assert_fails(*server.command).partition("Error:")[2]
    assert "DIQ_I.xpt: The response is an HTML web page" in message
    assert "BMX_I.xpt: the server returned 404" in message
    request_counts = [server.request_counts[name] for name in server.failures]
    assert request_counts == [1, 1, download.MAX_ATTEMPTS]
    expected = {f"{name}.xpt" for name in FILE_NAMES if name not in server.failures}
    assert set(read_files(server.output_directory)) == expected


def test_fetch_rejects_oversized_file(cli, server, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 100)
    assert "over the limit" in cli.assert_fails(*server.command)
    assert not read_files(server.output_directory)


def test_fetch_aborts_when_server_is_unreachable(cli, server):
    server.shutdown()
    server.socket.shutdown(2)
    message = cli.assert_fails(*server.command)
    assert "Check the network" in message
    assert FILE_NAMES[2] not in message


def test_select_cycles_expands_year_ranges_without_overlap(cli, server):
    expected = [name for name in read_cycles() if name != "2017-2018"]
    assert [cycle.name for cycle in select_cycles([])] == expected
    assert len(select_cycles(["1999-2016"])) == 9
    assert [cycle.name for cycle in select_cycles(["2017-2018"])] == ["2017-2018"]
    assert "The cycles are" in cli.assert_fails(*server.command, "--cycle", "2016")
