"""Derive the route of a medicine, and the site that gives a local form a separate key."""

import re
from collections.abc import Sequence

from pyrepurpose.terminology.drug_lexicon import SITES, DrugTerm, Lexicon

_INJECTED_ROUTES = ("epidural", "intravenous", "subcutaneous", "intramuscular", "injection")
# In order of precedence within one field: a subcutaneous injection is subcutaneous.
ROUTES = ("transdermal", *SITES, *_INJECTED_ROUTES, "rectal", "sublingual", "oral")

_ORAL_LIQUID_STRENGTH = re.compile(r"/ ?5 ?ml", re.IGNORECASE)


def parse_route(lexicon: Lexicon, route: str) -> list[DrugTerm]:
    """Return the terms of a route column. Codes such as `AS` count only as its whole value."""
    code_terms = lexicon.tokenize(f"route {route}")
    return code_terms if len(code_terms) == 1 else lexicon.tokenize(route)


def get_route(*fields: Sequence[DrugTerm]) -> str | None:
    """Return the normalized route of the first of `fields` that states one."""
    for terms in fields:
        roles = {term.role for term in terms}
        if route := next((route for route in ROUTES if route in roles), None):
            return route
    return None


def get_site(lexicon: Lexicon, product: DrugTerm | None, *fields: Sequence[DrugTerm]) -> str | None:
    """Return the argument of `Ingredient.get_key`: a local site, oral, rectal or None.

    A local site in any of `fields` takes precedence over a systemic route. Otherwise the first
    field that states a route decides.
    """
    for terms in fields:
        route = get_route(terms)
        if route == "transdermal" or route in SITES:
            # A cream or ointment that is applied elsewhere takes that site.
            is_skin = route in ("transdermal", "topical")
            roles = {term.role for field in fields for term in field}
            return next((site for site in SITES if site in roles), "topical") if is_skin else route
    if product and product.site:
        return product.site
    if route := get_route(*fields):
        return {"oral": "oral", "sublingual": "oral", "rectal": "rectal"}.get(route)
    default_site = lexicon.get_default_site(product.drugs) if product else None
    has_gel = any(term.role == "gel" for terms in fields for term in terms)
    return default_site or ("topical" if has_gel else None)


def is_site_ambiguous(product: DrugTerm, text: str, terms: Sequence[DrugTerm]) -> bool:
    """Return whether a product with no stated route may be a local form, as `timolol 0.5%` is."""
    roles = {term.role for term in terms}
    is_liquid = "liquid" in roles
    if (is_liquid or "local" in roles) and any(
        "oral" in drug.local_routes for drug in product.drugs
    ):
        return True
    if "local" in roles and "%" in text and not any(drug.usual_sites for drug in product.drugs):
        return not all(drug.only_site for drug in product.drugs)
    if roles & {"container", "carrier"} or any(term.is_carrier for term in terms):
        return False
    may_be_local = (
        "local" in roles or "%" in text or (is_liquid and not _ORAL_LIQUID_STRENGTH.search(text))
    )
    return may_be_local and any(
        drug.has_local_form and not drug.only_site for drug in product.drugs
    )
