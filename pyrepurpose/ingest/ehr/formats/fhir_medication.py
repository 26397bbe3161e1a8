"""Reduce each distinct FHIR Medication to products that name each of its ingredients once."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pyrepurpose.terminology.drug_exclusions import CARRIER
from pyrepurpose.terminology.drugs import DrugMatch, DrugResolver, Product
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

type FhirElement = dict[str, Any]

_RXNORM_SYSTEM = re.compile(r"rxnorm|2\.16\.840\.1\.113883\.6\.88", re.IGNORECASE)
_NDC_SYSTEM = re.compile(r"ndc$|2\.16\.840\.1\.113883\.6\.69", re.IGNORECASE)
_NAME_SYSTEM = re.compile("medication-name")  # MIMIC-IV puts the name in the code
_SEPARATOR = re.compile(r"(?<=[a-z]{4})[-/+](?=[a-z]{4})| (?:[/+&]|and|with) ", re.IGNORECASE)
_MAX_DEPTH = 3  # of nested ingredients, which also terminates a reference cycle


@dataclass(frozen=True)
class FhirMedication:
    """A parsed Medication resource, or an ingredient of one."""

    candidates: list[Product]  # one for each interpretation of its code; never empty
    ingredients: list[FhirMedication]  # without the inactive ones
    is_active: bool = False  # as an ingredient, it has isActive = true

    def iterate_candidates(self) -> Iterator[Product]:
        yield from self.candidates
        for ingredient in self.ingredients:
            yield from ingredient.iterate_candidates()


def create_product_table(connection: Connection) -> None:
    """Create `fhir_product`: the products of each `medication` and `display` in `raw_order`."""
    referenced = {
        key: json.loads(value) for key, value in fetch_rows(connection, "FROM fhir_ingredient")
    }
    medications = {
        (description, display): _parse_medication(json.loads(description), display, referenced)
        for description, display in fetch_rows(
            connection, "SELECT DISTINCT medication, display FROM raw_order"
        )
    }
    candidates = {product for m in medications.values() for product in m.iterate_candidates()}
    matches = DrugResolver(connection).resolve_products(candidates)
    execute(
        connection,
        "CREATE TEMP TABLE fhir_product (medication VARCHAR, display VARCHAR, name VARCHAR, "
        "form VARCHAR, rxnorm VARCHAR, ndc VARCHAR, drug_key VARCHAR)",
    )
    insert_rows(
        connection,
        "fhir_product",
        (
            (*key, p.name, p.form, p.rxnorm, p.ndc, matches[p].key or p.name)
            for key, medication in medications.items()
            for p in _select_products(medication, matches)
        ),
    )


def _parse_medication(
    element: FhirElement,
    display: str | None,
    referenced: Mapping[str, FhirElement],
    *,
    depth: int = 0,
    is_active: bool = False,
) -> FhirMedication:
    """Parse `element`. `referenced` maps an ingredient's reference to its Medication."""
    contained = {f"#{item['id']}": item for item in element.get("contained") or () if item}
    ingredients = []
    for item in element.get("ingredient") or () if depth < _MAX_DEPTH else ():
        if not item or item["isActive"] is False:
            continue
        reference = item["itemReference"] or {}
        key = reference.get("reference", "")
        target = contained.get(key) or referenced.get(key) or {"code": item["itemCodeableConcept"]}
        inherited = {name: target.get(name) or element.get(name) for name in ("form", "contained")}
        ingredients.append(
            _parse_medication(
                target | inherited,
                reference.get("display"),
                referenced,
                depth=depth + 1,
                is_active=bool(item["isActive"]),
            )
        )
    return FhirMedication(_list_candidates(element, display), ingredients, is_active)


def _list_candidates(element: FhirElement, display: str | None) -> list[Product]:
    concept, form = element.get("code") or {}, element.get("form")
    codings = [coding for coding in concept.get("coding") or () if coding]

    def find_codings(system: re.Pattern[str]) -> dict[str, str | None]:
        return {
            c["code"]: c["display"]
            for c in codings
            if c["code"] and system.search(c["system"] or "")
        }

    rxnorm_displays = find_codings(_RXNORM_SYSTEM)
    # Among several codings, the product's display is longer than an ingredient's.
    names = (
        concept.get("text"),
        max(filter(None, rxnorm_displays.values()), key=len, default=None),
        *(coding["display"] for coding in codings),
        *find_codings(_NAME_SYSTEM),
        element.get("name"),
        display,
    )
    name = next((name.strip() for name in names if name and name.strip()), None)
    product = Product(name, form=form, ndc=next(iter(find_codings(_NDC_SYSTEM)), None))
    candidates = [product._replace(rxnorm=code) for code in rxnorm_displays]
    if len(candidates) < 2:
        return [*candidates, product]
    # Each display gets the full name as its form, since that may state the route.
    full_form = "; ".join(filter(None, (form, name))) or None
    displayed = [Product(text, form=full_form) for text in rxnorm_displays.values() if text]
    return [*candidates, product, *displayed]


def _select_products(
    medication: FhirMedication, matches: Mapping[Product, DrugMatch]
) -> list[Product]:
    """Return at least one product: from its code, its ingredients or both."""
    coded_products = _select_candidates(medication.candidates, matches)
    ingredients = [
        (product, ingredient.is_active)
        for ingredient in medication.ingredients
        for product in _select_products(ingredient, matches)
    ]
    if all(_is_known_drug(matches[product]) for product in coded_products):
        # With a known code, an ingredient that is not marked active may be an excipient.
        products = coded_products + [
            p for p, active in ingredients if active and _is_known_drug(matches[p])
        ]
    elif _is_placebo_or_flush(matches[coded_products[0]]):
        products = coded_products
    else:
        products = [product for product, _ in ingredients] or coded_products
    return list(_drop_repeated(products, matches))


def _select_candidates(
    candidates: list[Product], matches: Mapping[Product, DrugMatch]
) -> list[Product]:
    """Return the `candidates` that together cover a code's drugs, by descending drug count."""
    named_product = next(p for p in candidates if not p.rxnorm)
    coded_products = [p for p in candidates if p.rxnorm]
    if named_product.name and _is_placebo_or_flush(matches[named_product]):
        return [named_product]
    named_drugs = set(matches[named_product].drugs)
    coded_drugs = {drug for product in coded_products for drug in matches[product].drugs}
    # A single code has precedence over the name, unless the name adds drugs to those of the code.
    prefers_code = len(coded_products) == 1 and not named_drugs > coded_drugs
    eligible_products = coded_products if prefers_code else candidates
    known_products = [p for p in eligible_products if _is_known_drug(matches[p])]
    if not known_products:
        return candidates[:1]
    known_products.sort(key=lambda product: -len(matches[product].drugs))
    drug_count = len({drug for product in known_products for drug in matches[product].drugs})
    # An unknown name with more parts than the known drugs holds a further ingredient.
    has_unknown_ingredient = (
        matches[named_product].is_unknown
        and len(_SEPARATOR.split(named_product.name or "")) > drug_count
    )
    return known_products + [named_product] * (has_unknown_ingredient and len(coded_products) > 1)


def _is_placebo_or_flush(match: DrugMatch) -> bool:
    """Return whether `match` is a named product that is no exposure despite its ingredients."""
    return bool(match.source_name) and match.exclusion_reason not in (None, CARRIER)


def _is_known_drug(match: DrugMatch) -> bool:
    return bool(match.drugs) and not match.is_unknown


def _drop_repeated(
    products: Iterable[Product], matches: Mapping[Product, DrugMatch]
) -> Iterator[Product]:
    """Skip `products` that add no drug. Those without any drug remain, to count as dropped."""
    seen_drugs: set[str] = set()
    for product in products:
        drugs = set(matches[product].drugs)
        if not drugs or drugs - seen_drugs:
            yield product
        seen_drugs |= drugs
