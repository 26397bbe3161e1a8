"""How many public drug names the bundled table resolves to ingredients."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks.support.harness import SHARED_DIRECTORY, fetch_frame, print_table, run_cli
from pyrepurpose.terminology.drugs import DrugResolver, Product
from pyrepurpose.warehouse.connection import open_read_only


def count_products(fields: pd.DataFrame) -> Counter[Product]:
    """Count the rows of `fields`, whose columns are those of `Product`."""
    return Counter(Product(*row) for row in fields.fillna("").itertuples(index=False))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", type=int, nargs="?", const=200, help="print this many mappings")
    options = parser.parse_args(arguments)
    orders = pd.read_csv(
        SHARED_DIRECTORY / "data/ehr/mimic-iv-demo/hosp/prescriptions.csv.gz", dtype=str
    )
    published = pd.read_csv(SHARED_DIRECTORY / "data/ccmdr/DrugEffect.csv", usecols=[0])
    eicu = pd.read_csv(SHARED_DIRECTORY / "data/ehr/eicu-demo/medication.csv.gz", dtype=str)
    british = pd.read_csv(SHARED_DIRECTORY / "data/terms/bnf_drugs.csv.gz")
    british = british[british["BNF Chapter Code"] < 20]  # later chapters are appliances
    dutch = pd.read_csv(SHARED_DIRECTORY / "data/terms/amsterdam_drugs.csv.gz")
    with tempfile.TemporaryDirectory() as directory:
        database = Path(directory, "names.duckdb")
        run_cli(database, "load", "nhanes", SHARED_DIRECTORY / "data/nhanes")
        name_sets = {
            "MIMIC-IV demo's drug rows": count_products(orders[["drug", "route", "form_rx"]]),
            "The paper's products": count_products(published),
            "NHANES prescriptions": count_products(
                fetch_frame(database, "SELECT medicine FROM nhanes.prescription")
            ),
            "eICU demo's drug rows": count_products(eicu[["drugname", "routeadmin"]]),
            "BNF presentations": count_products(british[["BNF Presentation"]]),
            "AmsterdamUMCdb's names": count_products(dutch[["drug"]]),
        }
        with open_read_only(database) as connection:
            matches = DrugResolver(connection).resolve_products(set().union(*name_sets.values()))
    coverage = []
    for name, counts in name_sets.items():
        exposures = Counter(
            {product: count for product, count in counts.items() if matches[product].drugs}
        )
        resolved_count = sum(
            count for product, count in exposures.items() if not matches[product].is_unknown
        )
        total = exposures.total()
        coverage.append([name, f"{resolved_count:,} of {total:,} ({resolved_count / total:.1%})"])
        for product, count in counts.most_common(options.list or 0):
            match = matches[product]
            print(f"{count:6} {product.name} -> {match.key or match.exclusion_reason}")
    print_table(["Names", "Resolved by the bundled table"], coverage)
