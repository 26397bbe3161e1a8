"""`load controls`: drug and test pairs whose direction of effect is known."""

from collections import Counter
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import Table, read_table
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.terminology.drugs import resolve_labels
from pyrepurpose.terminology.labs import LabResolver
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import execute
from pyrepurpose.warehouse.tables import insert_rows

_COLUMNS = (
    ColumnSpec("drug", ("ingredient", "medication")),
    ColumnSpec("lab", ("test", "loinc")),
    ColumnSpec("direction", ("sign", "expected")),
    ColumnSpec("kind", ("type",), required=False),
)


def load_controls(load: Load, path: Path, encoding: str = DEFAULT_ENCODING) -> None:
    """Replace the controls of `load` by the rows of drug, lab, direction and kind in `path`."""
    table = read_table(path, _COLUMNS, encoding=encoding, limits=load.limits)
    labs = LabResolver.from_database(load.connection)
    names = table.get_texts("drug")
    drug_keys = resolve_labels(load.connection, {name for name in names if name})
    controls: dict[tuple[str, str], tuple[int, str | None]] = {}
    dropped, unknown_tests = Counter(table.skipped), Counter[str]()
    columns = (names, table.get_texts("lab"), _parse_directions(table), table.get_texts("kind"))
    for row, (name, test, direction, kind) in enumerate(zip(*columns, strict=True)):
        if not name or not test:
            dropped["no drug or no test"] += 1
        elif not (lab := labs.find_key(test)):
            dropped["unknown test"] += 1
            unknown_tests[test] += 1
        elif (pair := (drug_keys[name], lab)) not in controls:
            controls[pair] = (direction, kind)
        elif controls[pair][0] == direction:
            dropped["repeated pair"] += 1
        else:
            raise UserError(
                f"{table.get_location(row)}: {name} and {test} were given another direction "
                "earlier. Keep one of the two rows."
            )
    if not controls:
        raise UserError(f"{path} has no control with a drug and a test of vocab.lab.")
    unload_controls(load)
    new_rows = ((load.name, *pair, *control) for pair, control in controls.items())
    insert_rows(load.connection, "knowledge.loaded_control", new_rows)
    load.record_files([path])
    load.record_attrition("controls", len(controls), dropped)
    load.record_unmapped("test", ((test, None, count) for test, count in unknown_tests.items()))


def unload_controls(load: Load) -> None:
    """Delete the controls of `load`."""
    statement = "DELETE FROM knowledge.loaded_control WHERE name = $name"
    execute(load.connection, statement, name=load.name)


def _parse_directions(table: Table) -> list[int]:
    directions = table.parse_numbers("direction")
    for row, direction in enumerate(directions):
        if direction not in (-1, 0, 1):
            raise UserError(
                f"{table.get_location(row)}: direction must be 1 (raises the test), "
                "-1 (lowers it) or 0."
            )
    return directions.astype(int).tolist()
