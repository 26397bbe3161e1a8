"""`demo`."""

import logging
import shlex

import typer

from pyrepurpose.cli.context import DEFAULT_DATABASE, get_database
from pyrepurpose.cli.options import FormatOption
from pyrepurpose.cli.output import defer_caveats, print_rows, print_sections

logger = logging.getLogger(__name__)


def run_demo(context: typer.Context, row_format: FormatOption = "table") -> None:
    """Simulate every input, run everything, and show candidates, evidence and a report."""
    database = get_database(context)
    with defer_caveats():
        demo = database.run_demo()
        if row_format == "table":
            print(f"\nTop candidates for {demo.disease}, from simulated data")
        print_rows(demo.candidates, row_format)
    if row_format == "table":
        print()
        print_sections(demo.evidence, row_format)
    program = "pyrepurpose"
    if database.path != DEFAULT_DATABASE:
        program += f" --db {shlex.quote(str(database.path))}"
    logger.info(f"\nThe results are in {database.path}, and the figures in {demo.report_path}.")
    logger.info("Loading real data removes the simulated data. Try:")
    examples = [f'explain {demo.drug} "{demo.disease}"', f"top --drug {demo.drug}"]
    for command in (*examples, "evaluate", "status"):
        logger.info(f"  {program} {command}")
