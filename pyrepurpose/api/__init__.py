"""The Python API. Its methods import DuckDB and numerical libraries only when they are called."""

from pyrepurpose.api.database import Database
from pyrepurpose.api.reports import DemoReport, StageReport
from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.publish.summary import PublicationReport
from pyrepurpose.outputs.queries.load_report import LoadReport, StepAttrition, UnknownTerm
from pyrepurpose.outputs.queries.result_set import ResultSet, caveat_logger

__all__ = [
    "Database",
    "DemoReport",
    "LoadReport",
    "PublicationReport",
    "ResultSet",
    "StageReport",
    "StepAttrition",
    "UnknownTerm",
    "UserError",
    "caveat_logger",
]
