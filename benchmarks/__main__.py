"""Run one benchmark: `python -m benchmarks NAME [OPTIONS]`."""

import argparse
import importlib
from pathlib import Path

MODULES = {
    path.stem: f"benchmarks.{directory}.{path.stem}"
    for directory in ("accuracy", "performance")
    for path in sorted(Path(__file__).with_name(directory).glob("*.py"))
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=MODULES)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the benchmark's options")
    options = parser.parse_args()
    importlib.import_module(MODULES[options.name]).main(options.arguments)
