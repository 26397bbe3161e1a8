"""Rules that detect an unread column of records that would change exposures or results."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.unread import ColumnDetector, UnreadColumn

_DATE = r"(\d{1,4}[-/. ]?(\d\d?|[a-z]{3})[-/. ]?\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})([ t].*)?"
_DELIMITED_DATE = rf"(?!\d+(\.\d+)?$)(?!\d+-\d+$)(?!\d{{4}}-\d{{4}}){_DATE}"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = r"\d+ ?(d|days?|wks?|weeks?|months?)"
_NUMBER = r"-?\d+([.,]\d+)?"
_TRUE = r"y|yes|t|true|1|x"
# Words that make a column an attribute of another column: `stop_reason`, `specimen_id`.
_ATTRIBUTE = r"id|key|reason|rsn|user|by|provider|prov|comments?|notes?|units?|imputed"
# Words that make it describe something other than the prescription or result.
_OTHER_SUBJECT = (
    r"enroll?\w*|elig\w*|coverage|insurance|plan|enc|encounter|visit|admi(t|ssion)\w*|discharge|"
    r"stay|study|follow\w*|fu|period|range|ref|reference|birth\w*|dob|death|dod|age|marital|"
    r"smok\w*|fasting|vital|employment|pregnan\w*|patient|member|abnormal|abn|formulary|"
    r"generic|brand|billing|lot|verbatim"
)
_OTHER_EVENT = (
    r"order\w*|writ\w*|prescribed|authored|start|begin|enter\w*|entry|creat\w*|updat\w*|updt|"
    r"modif\w*|load\w*|extract\w*|export\w*|etl|record\w*|verif\w*|sign\w*|paid|pay\w*|claim|"
    r"process\w*|adjud\w*|fill\w*|refill\w*|dispense|issue\w*|service|index|diagnosis|sys\w*|"
    r"contact|review\w*"
)
_END = r"end|stop|discontinued|dc|ceased?|finish\w*|until|thru|through|term(inat\w*)?|last dose"
_VOID = (
    r"cancel\w*|void\w*|revers(ed|al)|entered.in.error|in.error|erroneous|deleted|rejected|"
    r"denied|retracted|held|on.hold|not.(given|done|taken|administered|dispensed)"
)
_SPECIMEN = (
    r"((random|spot|24.?h\w*) )?(urine|csf|cerebrospinal|pleural|peritoneal|ascit\w+|synovial|"
    r"stool|fa?eces|saliva|dialysate|body fluid)( fluid|,? (random|spot|clean catch|24.?h\w*))?"
)


def _is_unrelated(candidate: UnreadColumn) -> bool:
    return candidate.has_word(f"{_ATTRIBUTE}|{_OTHER_SUBJECT}")


def _is_end_column(column: str, candidate: UnreadColumn) -> bool:
    if _is_unrelated(candidate):
        return False
    read_cells = candidate.read_cells
    if candidate.has_word(rf"{_END}|\w*(end|stop)(date|time|datetime|offset)"):
        if column not in read_cells:
            return candidate.has_mostly(r".*\d\d.*")
        return candidate.has_mostly(_DATE) and any(
            cell and not (end and cell.startswith(end[:10]))
            for cell, end in zip(candidate.cells, read_cells[column], strict=True)
        )
    if {column, "days_supply"} & read_cells.keys() or candidate.has_word(_OTHER_EVENT):
        return False
    is_dated = bool(candidate.values) and candidate.has_mostly(_DELIMITED_DATE)
    return is_dated and _has_later_date(candidate.cells, read_cells.get("start_date", ()))


def _has_later_date(dates: Sequence[str], start_dates: Sequence[str]) -> bool:
    """Return whether any of `dates` is after its start. Only ISO dates can be ordered as text."""
    return any(
        date[:10] > start[:10] if _ISO_DATE.match(date) and _ISO_DATE.match(start) else True
        for date, start in zip(dates, start_dates, strict=False)
        if date and date[:10] != start[:10]
    )


def _is_supply_column(column: str, candidate: UnreadColumn) -> bool:
    if _is_unrelated(candidate) or candidate.has_word(r"per|since|freq\w*|interval|infusion|max"):
        return False
    if column in candidate.read_cells and not set(candidate.read_cells[column]) <= {""}:
        return False
    if candidate.has_word(r"\w*supply|dur|duration|\w*days|weeks|months|length"):
        # With an end date, only a supply can change the length.
        is_relevant = "end_date" not in candidate.read_cells or candidate.has_word(r"\w*supply")
        return is_relevant and candidate.has_mostly(f"{_NUMBER}|{_DURATION}")
    return bool(candidate.values) and candidate.has_mostly(_DURATION)


def _is_refills_column(column: str, candidate: UnreadColumn) -> bool:
    # `refill_number` counts the fills so far, each of which has its own row.
    is_counter = candidate.has_word(r"refill (number|num|code)|seq\w*|flag|ind|is|remaining|left")
    return (
        column not in candidate.read_cells
        and candidate.has_word(r"\w*refills?|rfls?|repeats?")
        and not (is_counter or _is_unrelated(candidate))
        and candidate.has_mostly(r"\d\d?(\.0+)?")
    )


def _is_status_column(column: str, candidate: UnreadColumn) -> bool:
    if _is_unrelated(candidate):
        return False
    statuses = candidate.read_cells.get(column, [""] * len(candidate.cells))
    is_void = re.compile(_VOID).fullmatch
    is_flag = candidate.has_word(rf"\w*({_VOID})")
    if any(
        (is_void(cell) or (is_flag and re.fullmatch(f"{_TRUE}|{_DATE}", cell)))
        and not is_void(status)
        for cell, status in set(zip(candidate.cells, statuses, strict=True))
    ):
        return True
    is_named = candidate.has_word(r"\w*status") and not candidate.has_word(r"date\w*|time")
    return is_named and column not in candidate.read_cells


def _is_specimen_column(column: str, candidate: UnreadColumn) -> bool:
    specimens = candidate.read_cells.get(column, [""] * len(candidate.cells))
    if any(
        re.fullmatch(_SPECIMEN, cell) and not re.search(_SPECIMEN, specimen)
        for cell, specimen in set(zip(candidate.cells, specimens, strict=True))
    ):
        return True
    return (
        column not in candidate.read_cells
        and candidate.has_word(r"specime?n\w*|sample|fluid|matrix|(bio)?material")
        and not _is_unrelated(candidate)
        and not candidate.has_word(r"date\w*|time|number|num|volume|quality|condition|barcode")
        and (candidate.has_word("type|source") or candidate.has_mostly(r"\D+"))
    )


_STATUS_RULE = (("status",), "the status", _is_status_column)
# For each step: the column's name in each format, its description, and the predicate.
_RULES: dict[str, list[tuple[tuple[str, ...], str, Callable[[str, UnreadColumn], bool]]]] = {
    "labs": [_STATUS_RULE, (("specimen",), "the specimen", _is_specimen_column)],
    "prescriptions": [
        (("end_date", "drug_exposure_end_date", "stoptime", "stop"), "the end", _is_end_column),
        (("days_supply",), "the days of supply", _is_supply_column),
        (("refills",), "the number of refills", _is_refills_column),
        _STATUS_RULE,
    ],
}


def get_detectors(step: str | None, columns: Sequence[ColumnSpec]) -> list[ColumnDetector]:
    """Return the detectors for a table of `step`, limited to the `columns` that its format has."""
    return [
        ColumnDetector(column.name, description, partial(rule, column.name))
        for names, description, rule in _RULES.get(step or "", [])
        for column in columns
        if column.name in names
    ]
