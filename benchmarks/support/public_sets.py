"""Read the two public benchmark datasets, with drugs in the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from benchmarks.support.harness import SHARED_DIRECTORY
from pyrepurpose.analysis.ranking.inputs import RankingDataset
from pyrepurpose.core.typing import FloatArray

DATASET_DIRECTORY = SHARED_DIRECTORY / "data" / "benchmarks"


def read_fdataset(directory: Path) -> RankingDataset:
    """Read Fdataset without the ATC similarity, which leaks a drug's indications."""
    original = loadmat(directory / "Fdataset.mat")
    extended = loadmat(directory / "Fdataset_ms.mat")
    return RankingDataset(
        np.ascontiguousarray(original["didr"].T, np.float32),
        {"chemical": original["drug"], "target": extended["drug_TargetS"]}
        | {
            name: _read_matrix(directory / f"predict_simmat_dc_{name}.txt.gz")
            for name in ("domain", "go")
        },
        {"phenotype": original["disease"], "ontology": extended["disease_DoS"]},
    )


def read_lrssl(directory: Path) -> RankingDataset:
    """Read the LRSSL dataset."""
    return RankingDataset(
        _read_matrix(directory / "lrssl_admat_dgc.txt.gz"),
        {
            name: _read_matrix(directory / f"lrssl_simmat_dc_{name}.txt.gz")
            for name in ("chemical", "domain", "go")
        },
        {"semantic": _read_matrix(directory / "lrssl_simmat_dg.txt.gz")},
    )


def _read_matrix(path: Path) -> FloatArray:
    return np.ascontiguousarray(pd.read_csv(path, sep="\t", index_col=0), np.float32)


READERS = {"Fdataset": read_fdataset, "LRSSL": read_lrssl}
