"""PubChem substructure fingerprints of chemical structures, computed with CDPKit."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from pyrepurpose.core.progress import show_progress_bar

BIT_COUNT = 881


def get_generator_version() -> str:
    """Return the name and version of the library that computes the fingerprints."""
    return f"CDPKit {version('cdpkit')}"


def compute_fingerprints(structures: Iterable[str]) -> dict[str, str | None]:
    """Map each SMILES or InChI in `structures` to a string of `BIT_COUNT` binary digits.

    The fingerprint is None if the structure cannot be parsed or sets no bit.
    """
    from CDPL import Descr, Util

    generator, bits = Descr.PubChemFingerprintGenerator(), Util.BitSet()
    fingerprints: dict[str, str | None] = dict.fromkeys(structures)
    with show_progress_bar("Fingerprinting", len(fingerprints)) as advance:
        for structure in fingerprints:
            if (molecule := _parse_molecule(structure)) is not None:
                generator.generate(molecule, bits)
                if bits.hasAny():
                    digits = ("01"[bits.test(index)] for index in range(BIT_COUNT))
                    fingerprints[structure] = "".join(digits)
            advance(1)
    return fingerprints


def _parse_molecule(structure: str) -> Any:
    from CDPL import Base, Chem

    stream, molecule = Base.StringIOStream(structure), Chem.BasicMolecule()
    is_inchi = structure.startswith("InChI=")
    reader = (Chem.INCHIMoleculeReader if is_inchi else Chem.SMILESMoleculeReader)(stream)
    Chem.setStrictErrorCheckingParameter(reader, True)
    try:
        if not reader.read(molecule):
            return None
    except Base.IOError:
        return None
    Chem.calcBasicProperties(molecule, False)
    return molecule
