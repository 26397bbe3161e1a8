"""A master and two workers, as separate processes on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.spark

TIMEOUT_SECONDS = 400


@pytest.fixture
def cluster(environment, tmp_path):
    import pyspark

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    master, processes = f"spark://127.0.0.1:{port}", []
    (tmp_path / "conf/spark-defaults.conf").write_text(
        "spark.master.rest.enabled false\nspark.ui.enabled false\nspark.driver.host 127.0.0.1\n"
        f"spark.eventLog.enabled true\nspark.eventLog.dir {tmp_path / 'events'}\n"
        "spark.eventLog.compress false\nspark.eventLog.rolling.enabled false\n"
    )
    (tmp_path / "events").mkdir()

    def start_daemon(role, *arguments, ready_message):
        log_path = tmp_path / f"{len(processes)}.log"
        launcher = Path(pyspark.__file__).with_name("bin") / "spark-class"
        command = [launcher, f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
        variables = environment | {"SPARK_LOCAL_DIRS": str(tmp_path / f"local{len(processes)}")}
        with log_path.open("w") as file:
            options = {"stdout": file, "stderr": file, "start_new_session": True, "env": variables}
            processes.append(
                subprocess.Popen([*command, "--webui-port", "0", *arguments], **options)
            )
        wait_until(lambda: ready_message in log_path.read_text(), processes[-1])

    try:
        start_daemon("master.Master", "--port", str(port), ready_message="ALIVE")
        for name in ("first", "second"):
            options = ("--cores", "1", "--memory", "1g", "--work-dir", tmp_path / name)
            start_daemon("worker.Worker", *options, master, ready_message="registered with master")
        yield master, processes[1:]
    finally:
        for process in processes:
            kill_process_group(process)


def wait_until(condition, process):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.1)


def kill_process_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_refresh_recovers_partitions_of_killed_worker(
    cluster, start_refresh, records_directory, tmp_path, assert_matches_local_engine
):
    master, workers = cluster
    refresh = start_refresh("--engine", "spark", "--records", records_directory, "--master", master)

    def has_persisted_partitions():
        return any("rdd_" in name for *_, names in os.walk(tmp_path / "local1") for name in names)

    wait_until(has_persisted_partitions, refresh)
    kill_process_group(workers[0])
    stderr = refresh.communicate()[1]
    assert refresh.returncode == 0, stderr
    assert any(
        "ExecutorRemoved" in log_path.read_text() for log_path in (tmp_path / "events").iterdir()
    )
    assert_matches_local_engine(records_directory)
