"""Bundle the payload, the style sheet and the scripts into one HTML file."""

import base64
import hashlib
import json
import logging
import re
from html import escape
from pathlib import Path
from string import Template

from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.outputs.destination import open_output_path
from pyrepurpose.outputs.publish.extract import DISCLAIMER, ExtractRequest, create_extract
from pyrepurpose.outputs.publish.freshness import Freshness, read_freshness
from pyrepurpose.outputs.publish.summary import PublicationReport
from pyrepurpose.outputs.report.payload import build_payload
from pyrepurpose.warehouse import simulated
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.sql import Connection

logger = logging.getLogger(__name__)

_ASSET_DIRECTORY = Path(__file__).parent / "assets"
# In dependency order. The bundle has one scope, so top-level names must be unique across modules.
_JAVASCRIPT_MODULES = (
    "data",
    "format",
    "selection",
    "dom",
    "table",
    "charts",
    "evidence",
    "candidates",
    "map",
    "labs",
    "evaluation",
    "run",
    "main",
)
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)
_GENERATOR_TAG = '<meta name="generator" content="pyrepurpose report">'
_HEADER_BYTES = 300  # the generator tag ends within this prefix of the file
_STALE_SUBJECTS = {"refresh": "These results are", "evaluate": "The evaluation is"}


def write_report(
    database_path: Path,
    output_path: Path,
    reset_history: bool = False,
    *,
    limits: ResourceLimits,
) -> PublicationReport:
    """Write the published results as one offline page, and record the release.

    Stale results are written with a warning on the page.

    Args:
        database_path: The working file.
        output_path: The HTML file to write.
        reset_history: Whether to delete the earlier releases instead of comparing with them.
        limits: The threads and memory that DuckDB may use.

    Raises:
        UserError: If there are no results, or `output_path` must not be replaced.
    """
    with open_read_only(database_path, limits) as connection:
        freshness = read_freshness(connection)
        warnings = _collect_warnings(connection, freshness)
        request = ExtractRequest(database_path, output_path, freshness, reset_history, limits)
        with open_output_path(connection, output_path, _is_report) as temp_path:
            report = create_extract(connection, request)
            if report.hold_back_notice:
                warnings.append(report.hold_back_notice)
            byte_count = temp_path.write_bytes(_render_page(connection, warnings).encode())
    logger.info(f"Wrote {output_path} ({byte_count / 1e6:.1f} MB).")
    return report


def _collect_warnings(connection: Connection, freshness: Freshness) -> list[str]:
    warnings = [simulated.NOTICE] if simulated.is_simulated(connection) else []
    return warnings + [
        f"{_STALE_SUBJECTS[command]} stale ({stale.names}). Run {stale.update_commands}."
        for command, stale in freshness.stale_stages.items()
    ]


def _render_page(connection: Connection, warnings: list[str]) -> str:
    sources = "\n".join(_read_asset(f"{name}.js") for name in _JAVASCRIPT_MODULES)
    script = _IMPORT_OR_EXPORT.sub("", sources)
    payload = json.dumps(build_payload(connection), separators=(",", ":"))
    return Template(_read_asset("page.html")).substitute(
        generator_tag=_GENERATOR_TAG,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=_read_asset("style.css"),
        disclaimer=escape(DISCLAIMER),
        warnings="".join(f'<p class="warning">{escape(text)}</p>' for text in warnings),
        payload=payload.replace("<", "\\u003c"),  # so that no name can close the script element
    )


def _read_asset(name: str) -> str:
    return (_ASSET_DIRECTORY / name).read_text(encoding="utf-8")


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _GENERATOR_TAG.encode() in file.read(_HEADER_BYTES)
