"""Run one command repeatedly, and interrupt it as each line of standard input specifies.

It forks after the imports, so that a timed signal arrives during the command's work.
"""

import importlib
import os
import resource
import signal
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))


def kill_around(event, *, after):
    seen_events = []

    def handle_audit_event(name, arguments):
        if seen_events and name != "os.kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if name == event and str(arguments[1]) == sys.argv[2]:
            seen_events.append(True)
            if not after:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(handle_audit_event)


def run_child(method, trigger):
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if method in ("at", "after"):
        kill_around(trigger, after=method == "after")
    if method == "disk":
        limit = Path(sys.argv[2]).stat().st_size + int(trigger)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    try:
        importlib.import_module("pyrepurpose.cli.main").main()
    except SystemExit as system_exit:
        os._exit(system_exit.code or 0)


if __name__ == "__main__":
    log = Path(sys.argv.pop(1))
    for module in (
        "cli.main",
        "pipeline.loads",
        "pipeline.runner",
        "ingest.ehr.load",
        "analysis.drug_effects.estimate",
        "analysis.drug_effects.local",
    ):
        importlib.import_module(f"pyrepurpose.{module}")
    for line in sys.stdin:
        method, trigger = line.split()
        start_time = time.perf_counter()
        if (process := os.fork()) == 0:
            run_child(method, trigger)
        if method.startswith("SIG"):
            time.sleep(float(trigger))
            os.kill(process, signal.Signals[method])
        exit_code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        print(exit_code, time.perf_counter() - start_time, flush=True)
