import duckdb
import pytest

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats import ADAPTERS, detect_format
from pyrepurpose.ingest.ehr.options import RecordOptions
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.views import ViewBuilder
from pyrepurpose.warehouse.sql import fetch_rows


@pytest.fixture
def stage_export(tmp_path, monkeypatch):
    """Create only the `raw_*` views of the export at `path`, and return the rows of `query`."""
    monkeypatch.setattr(Staging, "run_scripts", lambda *_: None)
    config = {"temp_directory": str(tmp_path / "temp"), "threads": 1}

    def stage_and_query(path, query="SELECT 1", columns=(), ignored=()):
        with duckdb.connect(config=config) as connection:
            export = Export(connection, path)
            options = RecordOptions(overrides=ColumnOverrides.from_options(columns, ignored))
            staging = Staging(export, ViewBuilder(connection, options.conventions), options)
            ADAPTERS[detect_format(export)].stage_tables(staging)
            staging.validate_coverage()
            return fetch_rows(connection, query)

    return stage_and_query
