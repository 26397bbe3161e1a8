"""Resolve codes and names of laboratory tests to keys, and units to conversions."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyrepurpose.warehouse.sql import Connection, Sql, fetch_rows

EXCLUDED_LAB = "none"  # the key of a test that the user excludes
NO_UNIT = "(none)"
LOINC = re.compile(r"\d{2,6}-\d")
_LOCAL_CONCEPT_DIGITS = 10  # OMOP reserves ids from two billion for each site's concepts
_STOP_WORDS = {"serum", "plasma", "blood", "whole", "ser", "plas", "level", "in", "of", "or"}
_LOINC_QUALIFIERS = re.compile(
    r"\[((mass|moles|units|#|enzymatic activity)/volume|volume fraction|ratio|entitic \w+)\]"
    r"| by (automated count|manual count|calculation|direct assay|hplc)$"
)
_BLOOD = re.compile(r"blood|serum|plasma|venous|arterial|capillary|^(ser|plas|bld|ser/plas|[spb])$")
_OTHER_FLUID = re.compile(
    r"urin|csf|spinal|fluid|ascit|pleur|periton|synov|stool|fa?ec|marrow|cord|dialys|saliva|sweat"
)


class Conversion(NamedTuple):
    """A unit conversion: standard value = value * factor + shift."""

    factor: float
    shift: float = 0.0

    def apply(self, value: float) -> float:
        """Convert `value` to the standard unit."""
        return value * self.factor + self.shift

    def invert(self, standard_value: float) -> float:
        """Convert `standard_value` to the source unit."""
        return (standard_value - self.shift) / self.factor


class SourceTest(NamedTuple):
    """The fields of a record that identify a test. `system` is None for a local code."""

    system: str | None = None
    code: str | None = None
    name: str | None = None
    specimen: str | None = None
    unit: str | None = None

    @property
    def source_name(self) -> str:
        """The text by which a user's terms refer to this test."""
        if self.code and self.system in ("mimic", "omop"):
            return f"{self.system}:{self.code}"
        specimen = f" [{self.specimen}]" if self.specimen else ""
        return f"{self.code or self.name}{specimen}"


@dataclass(frozen=True)
class LabResolver:
    """An in-memory index of the laboratory vocabulary, with normalized names and units."""

    _codes: dict[tuple[str, str], tuple[str, str | None]]  # (system, code) to (lab, required unit)
    _user_names: dict[str, str]
    _conversions: dict[str, dict[str, Conversion]]  # by lab, then unit
    _unit_synonyms: dict[str, str]

    @classmethod
    def from_database(cls, connection: Connection) -> LabResolver:
        """Index the `vocab.lab*` tables. A user's row overrides a bundled row."""

        def fetch_vocabulary(table: str, columns: str) -> list[tuple[Any, ...]]:
            query = "SELECT $columns FROM $table ORDER BY origin = 'user', 1, 2"
            return fetch_rows(connection, query, columns=Sql(columns), table=Sql(table))

        codes: dict[tuple[str, str], tuple[str, str | None]] = {}
        conversions: dict[str, dict[str, Conversion]] = defaultdict(dict)
        for lab, name, unit in fetch_vocabulary("vocab.lab", "lab, name, unit"):
            codes["name", _normalize_name(name or lab)] = (lab, None)
            codes["name", _normalize_name(lab)] = (lab, None)
            conversions[lab][_normalize_unit(unit)] = Conversion(1.0)
        user_names = {}
        code_rows = fetch_vocabulary("vocab.lab_code", "system, code, lab, only_unit, origin")
        for system, code, lab, only_unit, origin in code_rows:
            codes[system, _normalize_name(code) if system == "name" else code] = (lab, only_unit)
            if (system, origin) == ("name", "user") and not only_unit:
                user_names[_normalize_name(code)] = lab
        unit_rows = fetch_vocabulary("vocab.lab_unit", "lab, unit, factor, shift")
        for lab, unit, factor, shift in unit_rows:
            conversions[lab][_normalize_unit(unit)] = Conversion(factor, shift)
        unit_synonyms = {
            _normalize_unit(synonym): _normalize_unit(unit)
            for synonym, unit in fetch_vocabulary("vocab.lab_unit_name", "spelling, unit")
        }
        return cls(codes, user_names, conversions, unit_synonyms)

    def find_key(self, name: str) -> str | None:
        """Return the key for a key, name or LOINC code, or None if it is unknown or excluded."""
        lab = self.resolve(SourceTest(name=name))
        return None if lab == EXCLUDED_LAB else lab

    def get_conversion(self, lab: str, unit: str) -> Conversion | None:
        """Return the conversion from `unit` to the standard unit of `lab`, if it is known."""
        conversions = self._conversions.get(lab, {})
        canonical = {self._get_canonical_unit(key): value for key, value in conversions.items()}
        unit_key = _normalize_unit(unit)
        return conversions.get(unit_key) or canonical.get(self._get_canonical_unit(unit_key))

    def get_conversions(self, lab: str) -> set[Conversion]:
        """Return the conversion of every known unit of `lab`."""
        return set(self._conversions[lab].values())

    def resolve(self, test: SourceTest) -> str | None:
        """Return the key of `test`: a key of `vocab.lab`, `EXCLUDED_LAB`, or None if unknown.

        The user's names take precedence, then a standard code. The name is used only without a
        standard code, or for an unknown MIMIC item that states its specimen.
        """
        if lab := self._user_names.get(_normalize_name(test.source_name)):
            return lab
        system, code = test.system, test.code
        if loinc := next(filter(LOINC.fullmatch, (code or "", test.name or "")), None):
            system, code = (system, code) if (system, code) in self._codes else ("loinc", loinc)
        specimen = (test.specimen or "").casefold()
        if system and code:
            lab = self._lookup_code(system, code, test.unit)
            if lab and _OTHER_FLUID.search(specimen):
                return self._get_urine_test(lab, specimen)
            is_local_concept = system == "omop" and len(code) >= _LOCAL_CONCEPT_DIGITS
            if lab or not (is_local_concept or (system == "mimic" and specimen)):
                return lab
        lab = self._lookup_name(test.name or code or "", test.unit)
        if lab and lab != EXCLUDED_LAB and specimen:
            is_blood = _BLOOD.search(specimen) and not _OTHER_FLUID.search(specimen)
            if not is_blood:  # a serum value may carry the specimen of its paired urine test
                has_blood_name = _BLOOD.search((test.name or "").casefold())
                return None if has_blood_name else self._get_urine_test(lab, specimen)
        return lab

    def _lookup_name(self, name: str, unit: str | None) -> str | None:
        lab = self._lookup_code("name", _normalize_name(name), unit)
        if not lab and (parts := re.fullmatch(r"([^()]+)\(([^()]+)\)([^()]*)", name)):
            outer_lab, inner_lab = (  # both must agree, as in "Creatine kinase (CK)"
                self._lookup_code("name", _normalize_name(part), unit)
                for part in (parts[1] + parts[3], parts[2])
            )
            lab = outer_lab if outer_lab == inner_lab else None
        if lab and unit and self.get_conversion(f"{lab}_pct", unit):
            return f"{lab}_pct"  # "Neutrophils" names both the count and the percentage
        return lab

    def _lookup_code(self, system: str, code: str, unit: str | None) -> str | None:
        lab, only_unit = self._codes.get((system, code), (None, None))
        if not only_unit:
            return lab
        actual_unit, required_unit = (
            self._get_canonical_unit(_normalize_unit(text)) for text in (unit or "", only_unit)
        )
        return lab if actual_unit == required_unit else None

    def _get_canonical_unit(self, unit_key: str) -> str:
        return self._unit_synonyms.get(unit_key, unit_key)

    def _get_urine_test(self, lab: str, specimen: str) -> str | None:
        """Return the urine counterpart of `lab`, if it has one and `specimen` is urine."""
        counterpart = f"urine_{lab.removeprefix('urine_')}"
        return counterpart if "urin" in specimen and counterpart in self._conversions else None


def _normalize_name(name: str) -> str:
    """Map `Cholesterol, HDL (serum)` and `HDL cholesterol` to one key. Ratios keep word order."""
    text = _LOINC_QUALIFIERS.sub(" ", unicodedata.normalize("NFKC", name).casefold())
    text = re.sub(r"%|percent(age)?", " pct ", text.replace("haem", "hem"))
    all_words = re.findall(r"[^\W_]+|/", text)
    words = [word for word in all_words if word not in _STOP_WORDS] or all_words
    return " ".join(words if "/" in words or LOINC.search(text) else sorted(words))


def _normalize_unit(unit: str) -> str:
    """Map `x10^3/µL`, `10E3/mcL` and `10*3/uL` to one key."""
    text = re.sub("10(?=[³⁶⁹¹])", "10*", unit)
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    text = re.sub(r"[\s\[\]]|\{[^}]*\}", "", text)
    text = re.sub(r"^[x*\N{MULTIPLICATION SIGN}]?10(?:\^|e|\*+|\()(\d+)\)?", r"10*\1", text)
    return re.sub(r"\bmc(?=g|l|mol|kat|iu|u)", "u", text).replace("^", "")
