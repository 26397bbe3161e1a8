"""Precision at 20 of the laboratory scores on real NHANES and the published drug effects."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.support.harness import SHARED_DIRECTORY, fetch_frame, print_table, run_cli
from pyrepurpose.analysis.metrics import RankedList

MIN_POSITIVES = 5
RANKINGS = {
    "Laboratory score": "SELECT drug, disease, score FROM results.lab_score",
    "Published score": "SELECT drug, disease, score FROM paper.score",
    "Prescription count": "SELECT drug, disease, n_prescriptions AS score "
    "FROM results.lab_score JOIN results.drug_use USING (drug)",
    "Random order": "SELECT drug, disease, 0 AS score FROM results.lab_score",
}
PRODUCTS = "(SELECT DISTINCT product, drug FROM knowledge.reported_effect)"
MENTIONS = (
    f"SELECT DISTINCT product, disease FROM {PRODUCTS} AS p JOIN knowledge.indication AS i "
    "ON list_contains(string_split(p.drug, '/'), i.drug) WHERE indication_set = 'sider_mention'"
)


def fetch_product_scores(database: Path, ranking: str) -> pd.DataFrame:
    """Return the scores of the query `ranking`, repeated for each product of a drug."""
    return fetch_frame(database, f"FROM ({ranking}) JOIN {PRODUCTS} USING (drug)")


def compute_metrics(scores: pd.DataFrame, positives: pd.DataFrame) -> list[object]:
    """Return the disease count and the mean P@5, P@20 and AUC of `scores` against `positives`."""
    pairs = pd.MultiIndex.from_frame(scores[["product", "disease"]])
    scores = scores.assign(hit=pairs.isin(pd.MultiIndex.from_frame(positives)))
    curves = [
        RankedList.from_scores(rows.score.to_numpy(float), rows.hit.to_numpy())
        for _, rows in scores.groupby("disease")
        if rows.hit.sum() >= MIN_POSITIVES
    ]
    means = np.mean(
        [
            (curve.compute_precision(5), curve.compute_precision(20), curve.compute_auc())
            for curve in curves
        ],
        axis=0,
    )
    return [len(curves), *(f"{mean:.2f}" for mean in means)]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--other-conditions", action="store_true", help="also those that guided the design"
    )
    options = parser.parse_args(arguments)
    data = SHARED_DIRECTORY / "data"
    reference = pd.read_csv(SHARED_DIRECTORY / "reference/sider_gold.csv")[["drug", "disease"]]
    references = {"The paper's": reference}
    with tempfile.TemporaryDirectory() as directory:
        database = Path(directory, "scores.duckdb")
        run_cli(database, "load", "nhanes", data / "nhanes")
        counts = ("--counts", data / "ccmdr/GENNME_STAT_mapped.csv")
        run_cli(database, "load", "effects", data / "ccmdr/DrugEffect.csv", *counts)
        run_cli(database, "refresh")
        scores = {name: fetch_product_scores(database, query) for name, query in RANKINGS.items()}
        run_cli(database, "refresh", "--set", "lab_score_discount=1")
        scores["Without its discounts"] = fetch_product_scores(
            database, RANKINGS["Laboratory score"]
        )
        if options.other_conditions:
            run_cli(database, "load", "knowledge", data / "knowledge")
            mentions = fetch_frame(database, MENTIONS)
            references["Other"] = mentions[~mentions.disease.isin(reference.disease)]
    print_table(
        ["Conditions", "Ranking", "Count", "P@5", "P@20", "AUC"],
        (
            [conditions, name, *compute_metrics(scored, positives)]
            for conditions, positives in references.items()
            for name, scored in scores.items()
            if scored.disease.isin(positives.disease).any()
        ),
    )
