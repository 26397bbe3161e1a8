"""Parse each publisher's file format into columns of strings."""

import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge.catalog import PublicFile
from pyrepurpose.ingest.knowledge.indication_file import read_indications
from pyrepurpose.readers import text
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import TableLayout
from pyrepurpose.readers.table import read_table
from pyrepurpose.readers.table_scanner import ShortRowError, iter_rows

type TextRows = Iterable[Sequence[str | None]]

_FIX = "Download it again."
_HTML_PREFIXES = (b"<!doctype html", b"<html")
_UNIPROT_HEADER = re.compile(r">(?:(?:sp|tr)\|)?([A-Z0-9]{6,10}(?:-\d+)?)(?:\|(\S*))?(?:\s|$)")
_DISEASE_TREE_NUMBER = re.compile(r"(^|\|)(C|F03)")
_RELEASE = re.compile(r"(?:data-version: (?:.*releases/)?|#version: )([^/\s]+)")
# Dropping the other tags halves the parse time, and leaves is_a as the only edge type.
_OBO_PREFIXES = ("[", "id:", "name:", "ontology:", "synonym:", "alt_id:", "xref:", "is_")


def read_public_file(file: PublicFile, path: Path) -> pa.Table:
    """Return the columns `file.column_names` of `path`. Raise if it is invalid or has no rows."""
    text.validate_file(path)
    with tempfile.TemporaryDirectory() as directory:
        is_zip = path.suffix.lower() == ".zip"
        content_path = _extract_zip(path, Path(directory)) if is_zip else path
        try:
            if _read_head(content_path).lstrip()[:14].lower().startswith(_HTML_PREFIXES):
                raise UserError(f"{content_path} is a web page, not data. {_FIX}")
            read_rows = _read_fixed_format if file.separator else _READERS[file.format]
            table = build_arrow_table(file, read_rows(file, content_path))
        except UserError as error:
            raise UserError(str(error).replace(str(content_path), str(path))) from None
    if not len(table):
        raise UserError(f"{path} contains no {file.source.name} records. {_FIX}")
    return table


def require_obo_reader() -> None:
    """Raise unless the optional dependency `obonet` is installed."""
    if find_spec("obonet") is None:
        raise UserError(
            "Reading the ontologies needs obonet; in the source directory, run "
            '`pip install ".[knowledge]"`.'
        )


def build_arrow_table(file: PublicFile, rows: TextRows) -> pa.Table:
    """Return `rows` as a table of strings with the columns `file.column_names`."""
    columns = list(zip(*rows, strict=True)) or [()] * len(file.columns)
    return pa.table([pa.array(cells, pa.string()) for cells in columns], names=file.column_names)


def read_release(path: Path) -> str | None:
    """Return the release in the header of an OBO or HPO annotation file, if there is one."""
    lines = _read_head(path)[:2000].decode(errors="replace").splitlines()
    return next((match[1] for line in lines if (match := _RELEASE.match(line))), None)


def _read_head(path: Path) -> bytes:
    return next(text.read_chunks(path), b"")


def _extract_zip(path: Path, directory: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX")]
            if len(members) != 1:
                raise UserError(f"{path} contains {len(members)} files, not one. Unpack it first.")
            text.validate_expansion(path, members[0].file_size, path.stat().st_size)
            return Path(archive.extract(members[0], directory))
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError:
        raise UserError(f"{path} is a truncated or corrupt zip file. {_FIX}") from None


def _read_table_with_header(file: PublicFile, path: Path) -> TextRows:
    source_names = (column.split("|") for column in file.columns)
    columns = [ColumnSpec(name, tuple(synonyms)) for name, *synonyms in source_names]
    table = read_table(path, columns, quiet=True)
    return zip(*map(table.get_texts, file.column_names), strict=True)


def _read_fixed_format(file: PublicFile, path: Path) -> TextRows:
    """Yield the rows of a delimited file that has no header and no quoting."""
    assert file.separator
    layout = TableLayout(path, file.column_names, 0, {}, file.separator, is_fixed_format=True)
    try:
        for _, cells in iter_rows(layout):
            yield [cell or None for cell in cells]
    except ShortRowError as error:
        raise UserError(
            f"{error}, where {file.source.name} has {len(file.columns)}, "
            f"separated by {file.separator!r}. {_FIX}"
        ) from None


def _read_fasta(_: PublicFile, path: Path) -> TextRows:
    """Yield (accession, gene, sequence) for each human UniProt entry, skipping other species."""
    for line_number, header, sequence in _iter_fasta_entries(path):
        match = _UNIPROT_HEADER.match(header)
        if not match or not re.fullmatch("[A-Z]+", sequence):
            raise UserError(
                f"{path}, line {line_number}: not a UniProt entry. Expected a header such as "
                f">sp|P01308|INS_HUMAN, followed by amino acids. {_FIX}"
            )
        if (match[2] or "_HUMAN").endswith("_HUMAN"):
            gene = re.search(r" GN=(\S+)", header)
            yield match[1], gene and gene[1], sequence


def _iter_fasta_entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, header and sequence of each entry."""
    header_line, header, segments = 1, "", list[str]()
    for line_number, line in enumerate(text.read_lines(path), 1):
        if line.startswith(">"):
            if header or any(segments):
                yield header_line, header, "".join(segments)
            header_line, header, segments = line_number, line.strip(), []
        else:
            segments.append(line.strip().upper().removesuffix("*"))
    yield header_line, header, "".join(segments)


def _read_mesh(file: PublicFile, path: Path) -> TextRows:
    """Yield the disease descriptors, from NLM's XML or from a TSV file of the same four fields."""
    if _read_head(path).lstrip(b"\xef\xbb\xbf").startswith(b"<"):
        records = _read_mesh_xml(path)
    else:
        records = _read_fixed_format(replace(file, separator="\t"), path)
    return (record for record in records if _DISEASE_TREE_NUMBER.search(record[3] or ""))


def _read_mesh_xml(path: Path) -> TextRows:
    parser: Any = ElementTree.XMLPullParser()
    try:
        for chunk in text.read_chunks(path):
            parser.feed(chunk)
            for _, node in parser.read_events():
                if node.tag == "DescriptorRecord":
                    yield (
                        node.findtext("DescriptorUI"),
                        node.findtext("DescriptorName/String"),
                        _join_texts(node, "ConceptList/Concept/TermList/Term/String"),
                        _join_texts(node, "TreeNumberList/TreeNumber"),
                    )
                    node.clear()
        parser.close()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is truncated or invalid MeSH XML ({error}). {_FIX}") from None


def _join_texts(node: ElementTree.Element, xpath: str) -> str:
    return "|".join(element.text or "" for element in node.iterfind(xpath))


def _read_obo(_: PublicFile, path: Path) -> TextRows:
    """Yield (term, property, value) for each term that is not obsolete.

    The properties are its name, exact synonyms, alternative ids, cross-references and ancestors.
    """
    require_obo_reader()
    import networkx
    import obonet

    lines = (
        line for line in text.read_lines(path) if line.startswith(_OBO_PREFIXES) or not line.strip()
    )
    try:
        graph = obonet.read_obo(io.StringIO("".join(lines)))
    except (ValueError, KeyError, IndexError) as error:
        raise UserError(f"{path} is not an OBO file ({str(error)[:100]!r}). {_FIX}") from None
    for term, tags in graph.nodes(data=True):
        if "name" in tags:
            yield term, "name", tags["name"]
            matches = (re.match(r'"(.+)" EXACT', synonym) for synonym in tags.get("synonym", ()))
            yield from ((term, "synonym", match[1]) for match in matches if match)
            for tag in ("alt_id", "xref"):
                yield from ((term, tag, value.partition(" ")[0]) for value in tags.get(tag, ()))
            # Edges point from a term to its parents.
            for ancestor in {term, *networkx.descendants(graph, term)}:
                yield term, "ancestor", ancestor


def _read_indication_matrix(_: PublicFile, path: Path) -> TextRows:
    return read_indications(path).pairs


_READERS: dict[str, Callable[[PublicFile, Path], TextRows]] = {
    "table": _read_table_with_header,
    "fasta": _read_fasta,
    "mesh": _read_mesh,
    "obo": _read_obo,
    "matrix": _read_indication_matrix,
}
