"""Compare the six similarities with references, and time them cold and warm."""

import argparse
import base64
import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from CDPL import Base, Chem
from scipy.sparse import csr_array

from benchmarks.support.harness import (
    SHARED_DIRECTORY,
    ProcessMeasurement,
    fetch_frame,
    print_table,
    run_cli,
)
from pyrepurpose.analysis.similarity.fingerprints import BIT_COUNT, compute_fingerprints
from pyrepurpose.analysis.similarity.measures import compute_tanimoto

SOURCES = SHARED_DIRECTORY / "data" / "knowledge"
USAGE_COLUMNS = ["Seconds", "CPU seconds", "Peak GB"]
MATRIX_SIZE = 5000


def compute_bit_matrix(structures: list[str]) -> np.ndarray:
    """Return the PubChem keys of the SMILES `structures`, shape (structures, keys)."""
    keys = compute_fingerprints(structures)
    return np.array([[bit == "1" for bit in keys[s] or "0" * BIT_COUNT] for s in structures])


def read_pubchem_sample() -> tuple[np.ndarray, np.ndarray]:
    """Return computed and published fingerprints for PubChem's sample of records."""
    content = gzip.decompress((SOURCES / "pubchem" / "sdfsample.sdf.gz").read_bytes()).decode()
    stream, molecule = Base.StringIOStream(content), Chem.BasicMolecule()
    reader, structures, expected = Chem.SDFMoleculeReader(stream), [], []
    while reader.read(molecule):
        fields = {
            entry.header.strip("<> "): entry.data for entry in Chem.getStructureData(molecule)
        }
        structures.append(fields["PUBCHEM_OPENEYE_ISO_SMILES"].strip())
        packed = base64.b64decode(fields["PUBCHEM_CACTVS_SUBSKEYS"])[4:]
        expected.append(np.unpackbits(np.frombuffer(packed, np.uint8))[:BIT_COUNT])
    return compute_bit_matrix(structures), np.array(expected, bool)


def read_lrssl_drugs(database: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return computed and published fingerprints for the drugs of LRSSL."""
    expected = pd.read_csv(SOURCES / "lrssl" / "drug_pubchem_mat.txt.gz", sep="\t", index_col=0)
    structures = fetch_frame(
        database,
        "SELECT identifier, structure FROM knowledge.drug_identifier "
        "JOIN knowledge.structure USING (drug) WHERE system = 'name'",
    ).set_index("identifier")
    joined = expected.rename(index=str.lower).join(structures, how="inner")
    columns = [int(name.removeprefix("SUB")) - 1 for name in expected]
    return compute_bit_matrix(list(joined.pop("structure")))[:, columns], joined.to_numpy(bool)


def compare_fingerprints(actual: np.ndarray, expected: np.ndarray) -> list[object]:
    pairs = np.triu_indices(len(actual), 1)
    similarities = [compute_tanimoto(csr_array(bits))[pairs] for bits in (actual, expected)]
    return [
        len(actual),
        f"{(actual == expected).mean():.2%}",
        (actual == expected).all(axis=1).sum(),
        f"{np.corrcoef(similarities)[0, 1]:.3f}",
    ]


def measure_agreement(directory: Path) -> None:
    database = directory / "agreement.duckdb"
    run_cli(database, "load", "knowledge", SOURCES)
    print_table(
        ["Reference", "Compounds", "Bits equal", "Identical", "Correlation of similarities"],
        [
            ["PubChem's records", *compare_fingerprints(*read_pubchem_sample())],
            ["LRSSL's drugs", *compare_fingerprints(*read_lrssl_drugs(database))],
        ],
    )
    ids = fetch_frame(database, "SELECT * FROM knowledge.drug_identifier WHERE system <> 'name'")
    drug_by_id = ids.set_index("identifier").drug
    other = pd.read_csv(SOURCES / "derived" / "stitch_to_drugbank.tsv", sep="\t")
    actual, expected = (
        other.stitch_stereo.fillna(other.stitch_flat).map(drug_by_id),
        other.drugbank_id.map(drug_by_id),
    )
    outcomes = np.select(
        [
            actual == expected,
            actual.notna() & expected.notna(),
            actual.notna(),
            other.drugbank_id.notna(),
        ],
        ["Same drug", "Another drug", "Mapped by us only", "Mapped by the other only"],
        "Mapped by neither",
    )
    print_table(["SIDER compounds", "Count"], pd.Series(outcomes).value_counts().items())


def time_refresh(directory: Path) -> None:
    database, indications = directory / "refresh.duckdb", directory / "indications.csv"
    indications.write_text("drug,disease\nmetformin,asthma\n")
    steps = {
        "`load knowledge`": ("load", "knowledge", SOURCES),
        "`refresh`, cold": ("refresh",),
        "`refresh`, nothing changed": ("refresh",),
        "`load indications`": ("load", "indications", indications),
        "`refresh` after it": ("refresh",),
    }
    measurements = (
        [name, *get_resource_usage(run_cli(database, *command))] for name, command in steps.items()
    )
    print_table(["Command", *USAGE_COLUMNS], measurements)
    stages = "SELECT run_id, stage, seconds FROM meta.stage_run WHERE seconds > 1"
    print_table(["Run", "Stage", "Seconds"], fetch_frame(database, stages).itertuples(index=False))
    covered = "SELECT source, count(*) FROM knowledge.similarity WHERE a = b GROUP BY 1 ORDER BY 1"
    print_table(["Source", "Covers"], fetch_frame(database, covered).itertuples(index=False))
    scored = "SELECT count(DISTINCT drug), count(DISTINCT disease) FROM results.ddr_score"
    print_table(
        ["Drugs scored", "Diseases scored"], fetch_frame(database, scored).itertuples(index=False)
    )


def write_matrix_files(directory: Path) -> Iterator[Path]:
    values = np.random.default_rng(0).random((MATRIX_SIZE, MATRIX_SIZE))
    values = np.maximum((values + values.T) / 2, np.eye(MATRIX_SIZE)).round(4)
    names = pa.array(f"compound {index}" for index in range(MATRIX_SIZE))
    wide = pa.table([names, *values], names=["", *names.to_pylist()])
    pyarrow.csv.write_csv(wide, directory / "matrix.csv")
    yield directory / "matrix.csv"
    sides = np.divmod(np.arange(values.size, dtype=np.int32), MATRIX_SIZE)
    a, b = (pa.DictionaryArray.from_arrays(side, names) for side in sides)
    long = pa.table({"a": a, "b": b, "similarity": values.ravel()})
    pyarrow.parquet.write_table(long, directory / "rows.parquet", store_schema=False)
    yield directory / "rows.parquet"


def time_matrix_loads(directory: Path) -> None:
    def load_matrix(path: Path) -> ProcessMeasurement:
        return run_cli(path.with_suffix(".duckdb"), "load", "similarity", path, "--of", "drugs")

    measurements = (
        [path.name, *get_resource_usage(load_matrix(path))]
        for path in write_matrix_files(directory)
    )
    print_table([f"`load similarity`, {MATRIX_SIZE:,} drugs", *USAGE_COLUMNS], measurements)


def get_resource_usage(measurement: ProcessMeasurement) -> tuple[float, float, float]:
    return measurement.seconds, measurement.cpu_seconds, measurement.peak_gb


def main(arguments: list[str]) -> None:
    parts = {"agreement": measure_agreement, "matrices": time_matrix_loads, "refresh": time_refresh}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for name in parser.parse_args(arguments).parts:
        with tempfile.TemporaryDirectory() as directory:
            parts[name](Path(directory))
