"""Detect from a medication row's text that it is no exposure, and give the reason."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pyrepurpose.terminology.drug_lexicon import MAX_CARRIER_PERCENT, DrugTerm, Ingredient
from pyrepurpose.terminology.drug_routes import ROUTES

FLUSH = "a flush, line lock or irrigation"
CARRIER = "a carrier solution"
SUPPLY = "a supply, not a medicine"
_REASON_BY_ROLE = {
    "placebo": "the name says placebo",
    "allergy": "the name records an allergy",
    "held": "the name says held",
    "stopped": "the name says stopped",
    "negated": "the name is negated",
    "test": "a drug level, not a medicine",
}
_CONCENTRATION = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d+)?)\s*(%|mg/ml)|\bd(\d+)w?\b", re.IGNORECASE)


def get_negation_reason(
    text: str, name: Sequence[DrugTerm], drugs: Sequence[Ingredient]
) -> str | None:
    """Return why the name `text`, parsed as `name`, states that `drugs` were not taken, or None."""
    roles = {term.role for term in name}
    if "allergy word" in roles and not _is_allergy_product(text, name, drugs):
        roles.add("allergy")
    if _is_negated(name):
        roles.add("negated")
    return next((reason for role, reason in _REASON_BY_ROLE.items() if role in roles), None)


def get_non_medicine_reason(
    name: Sequence[DrugTerm], details: Sequence[DrugTerm], drugs: Sequence[Ingredient]
) -> str | None:
    """Return why a product with the active ingredients `drugs` is no medicine, or None."""
    if any(term.role == "flush" for term in (*name, *details)):
        return FLUSH
    named_drugs = [drug for term in name if not term.is_carrier for drug in term.drugs]
    is_supply = any(
        term.role == "supply" and previous.role != "joiner"
        for previous, term in pairwise([DrugTerm(), *name])
    )
    if is_supply and all(drug.is_vague for drug in (*drugs, *named_drugs)):
        return SUPPLY
    if drugs or named_drugs or any(term.is_unknown for term in name):
        return None
    is_carrier = any(
        term.is_carrier or term.role in ("carrier", "container", "liquid") for term in name
    )
    return CARRIER if is_carrier else None


def remove_carriers(
    drugs: Sequence[Ingredient], text: str, terms: Sequence[DrugTerm]
) -> list[Ingredient]:
    """Return `drugs` without saline and dextrose, unless one is alone and oral or concentrated."""
    if len(drugs) == 1 and (limit := MAX_CARRIER_PERCENT.get(drugs[0].key)):
        is_oral = any(term.role in ("oral", "sublingual", "gel") for term in terms)
        is_mixture = any(term.role == "carrier" and term.text != "water" for term in terms)
        if is_oral or (_parse_percent(text) > limit and not is_mixture):
            return list(drugs)
    return [drug for drug in drugs if drug.key not in MAX_CARRIER_PERCENT]


def _is_negated(name: Sequence[DrugTerm]) -> bool:
    """Return True for `no aspirin` and `aspirin: no`, but not `lidocaine, no epinephrine`."""
    has_product = False
    for index, (term, next_term) in enumerate(pairwise([*name, DrugTerm()])):
        if term.role == "denies next" and term.text != "non":
            if index == len(name) - 1:
                return term.text in ("no", "not")
            if not has_product and (next_term.is_unknown or next_term.drugs):
                return True
            if index == 0 and next_term.role in ROUTES:  # no IV heparin
                return True
        has_product = has_product or term.is_unknown or bool(term.drugs)
    return False


def _is_allergy_product(text: str, name: Sequence[DrugTerm], drugs: Sequence[Ingredient]) -> bool:
    """Return True for `Benadryl Allergy`, but not `diphenhydramine allergy`."""
    known_drugs = [*drugs, *(drug for term in name for drug in term.drugs)]
    if known_drugs and not any(drug.is_antiallergic for drug in known_drugs):
        return False
    index = [term.role for term in name].index("allergy word")
    has_drug_after = any(
        term.drugs and not term.is_bracketed for term in name[index + 1 : index + 2]
    )
    if name[index].gap.strip() or has_drug_after or ":" in text:
        return False
    is_brand = known_drugs and index > 0 and name[index - 1].method != "ingredient"
    has_form = any(term.role in (*ROUTES, "liquid", "local") for term in name)
    return bool(is_brand or has_form or re.search(r"\d", text))


def _parse_percent(text: str) -> float:
    match = _CONCENTRATION.search(text)
    if not match:
        return 0.0
    amount = float((match[1] or match[3]).replace(",", "."))
    return amount / 10 if (match[2] or "").lower() == "mg/ml" else amount
