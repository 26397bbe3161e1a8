"""Parse the ingredients of a medicine from its name.

A wrong or partial match is worse than none, so a name matches only if every word is explained
and the words are consistent with each other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pyrepurpose.terminology.drug_lexicon import DrugTerm, Ingredient, Lexicon

_SEPARATOR = re.compile(r"[/+&;]")
# RxNorm lists every ingredient, strength and dose form before the brand in square brackets.
_RXNORM_BRAND = re.compile(r"(.*\d (?:MG|MEQ|UNT)\b.* [A-Z][a-z]+) \[[^\[\]]+\]\s*")
_AMOUNT = r"\d+(?:[.,]\d+)?(?: ?(?:mg|mcg|micrograms?|%))?"
_STRENGTH_LIST = re.compile(
    rf"(?<![\d.,]){_AMOUNT}(?: ?[/+-] ?{_AMOUNT})+"
    r"(?![.,]?\d| ?(?:m?l|cc|g|gm|grams?|h|hrs?|hours?|days?|doses?)\b)"
)
_BIOLOGIC = re.compile(r"(mab|cept|stim)$|^(epoetin|insulin) ")  # filgrastim-sndz
_BRAND_SUFFIXES = ("dc", "quit", "stop")  # Synalgos-DC is not discontinued
# The placebo in a contraceptive pack is its inert tablets, not an arm of a trial.
_PACKED_WITH_PLACEBO = {"ethinyl estradiol", "mestranol", "norethindrone", "drospirenone"}
# Vague names whose members do not contain them as a word.
_FAMILY_PREFIXES = {
    "iron": ("ferr", "ferumoxytol"),
    "vitamin d": ("cholecalciferol", "ergocalciferol"),
    "mycophenolate": ("mycophenolic",),
}


def parse_label(lexicon: Lexicon, label: str) -> DrugTerm | None:
    """Return the ingredients of `label`, or None unless it has only ingredients and their salts."""
    if re.search(r"\d\s*%|\([+-]\)", label):  # a preparation, or one enantiomer
        return None
    terms = _demote_counter_ions(lexicon.tokenize(label))
    drug_terms = [term for term in terms if term.drugs]
    if not drug_terms or any(
        not t.drugs and t.role not in ("salt", "grade", "joiner") for t in terms
    ):
        return None
    if _has_dangling_joiner(label, terms) or _count_strengths(label, drug_terms) > _count_drugs(
        drug_terms
    ):
        return None
    for previous, term in zip([None, *terms], terms, strict=False):
        if term.role == "salt" and not term.drugs:
            if previous is None and term.text != "sodium" and terms[1:] != drug_terms:
                return None
            if _SEPARATOR.search(term.gap) or (previous and previous.is_vague):
                return None
        is_listed = _SEPARATOR.search(term.gap) or (previous and previous.role == "joiner")
        if term.drugs and term.drugs != drug_terms[0].drugs and not is_listed:
            return None
    has_salt = any(term.role == "salt" and not term.drugs for term in terms)
    return _merge_terms(
        drug_terms, "salt" if has_salt and drug_terms[0].method == "ingredient" else None
    )


def parse_product_name(lexicon: Lexicon, name: str) -> DrugTerm | None:
    """Return all ingredients in the product name `name`, or None if any part is unexplained."""
    if rxnorm_name := _RXNORM_BRAND.fullmatch(name):
        name = rxnorm_name[1]
    terms, denied_drugs = split_denied(parse_terms(lexicon, name))
    terms = _resolve_families(_demote_counter_ions(terms))
    if (
        any(term.is_unknown or term.role == "unexplained" for term in terms)
        or _has_dangling_joiner(name, terms)
        or _has_orphan_salt(terms)
        or any(_is_ambiguous_pair(*pair) for pair in pairwise(terms))
        or _has_two_related_products(terms)
    ):
        return None
    selected_terms = _select_ingredient_terms(terms)
    carrier_count = sum(term.role == "carrier" for term in terms)
    if not selected_terms or _count_strengths(name, selected_terms) > carrier_count + _count_drugs(
        selected_terms
    ):
        return None
    product = _merge_terms(selected_terms)
    if denied_drugs & set(product.drugs):  # Excedrin aspirin-free
        return None
    return replace(product, site=next((term.site for term in terms if term.site), None))


def parse_terms(lexicon: Lexicon, name: str) -> list[DrugTerm]:
    """Return the terms of a product name, with the roles that depend on a preceding drug."""
    terms = lexicon.tokenize(name, expand_truncated=True)
    is_contraceptive = False
    for index, (previous, term) in enumerate(pairwise(terms), start=1):
        keys = {drug.key for drug in previous.drugs}
        is_contraceptive = is_contraceptive or bool(keys & _PACKED_WITH_PLACEBO)
        is_placebo_tablet = is_contraceptive and term.role == "placebo" and not previous.is_unknown
        is_biosimilar_suffix = (
            term.is_unknown
            and (term.gap, len(term.text)) == ("-", 4)
            and any(map(_BIOLOGIC.search, keys))
        )
        if is_placebo_tablet or is_biosimilar_suffix:
            terms[index] = replace(term, role="filler")
        elif previous.is_unknown and term.gap == "-" and term.text in _BRAND_SUFFIXES:
            terms[index] = replace(term, role=None)
    return terms


def split_denied(terms: Sequence[DrugTerm]) -> tuple[list[DrugTerm], set[Ingredient]]:
    """Return `terms` without phrases like `no bolus` and `caffeine-free`, and the denied drugs."""
    removed_indexes = set()
    for index, (left, right) in enumerate(pairwise(terms)):
        if left.role == "denies next" and right.role == "number":  # No. 3
            removed_indexes.add(index)
        elif (left.role == "denies next" and not right.is_unknown) or (
            right.role == "denies previous" and not left.is_unknown
        ):
            removed_indexes |= {index, index + 1}
    remaining_terms = [
        replace(term, role=None) if term.role in ("denies next", "denies previous") else term
        for index, term in enumerate(terms)
        if index not in removed_indexes
    ]
    return remaining_terms, {drug for index in removed_indexes for drug in terms[index].drugs}


def _demote_counter_ions(terms: list[DrugTerm]) -> list[DrugTerm]:
    """Clear the drugs of counter-ions, such as potassium in `losartan potassium`, in place."""
    previous_drugs: tuple[Ingredient, ...] = ()
    for index, term in enumerate(terms):
        if term.gap.strip(" ,.-(") or not (term.drugs or term.role in ("salt", "grade")):
            previous_drugs = ()
        if term.drugs and term.role == "salt":
            is_adjacent = index + 1 < len(terms) and not terms[index + 1].gap.strip(" ,.")
            next_drugs = terms[index + 1].drugs if is_adjacent else ()
            if any(drug.can_form_salt(term.text) for drug in (*previous_drugs, *next_drugs)):
                terms[index] = replace(term, drugs=())
        previous_drugs = terms[index].drugs or previous_drugs
    return terms


def _resolve_families(terms: list[DrugTerm]) -> list[DrugTerm]:
    """Replace a vague term by its member in the same name: Insulin (Lantus) is insulin glargine."""
    drugs = [drug for term in terms if not term.is_vague for drug in term.drugs]
    for index, term in enumerate(terms):
        if term.is_vague and not term.is_carrier:
            family = term.drugs[0].key
            prefixes = (f"{family} ", *_FAMILY_PREFIXES.get(family, ()))
            if members := tuple(drug for drug in drugs if drug.key.startswith(prefixes)):
                terms[index] = replace(term, drugs=members)
    return terms


def _select_ingredient_terms(terms: Sequence[DrugTerm]) -> list[DrugTerm]:
    """Return the drug terms, or none if those in brackets contradict those outside."""
    selected_terms = [
        term
        for previous, term in pairwise([DrugTerm(), *terms])
        if term.drugs
        and (
            not term.is_bracketed or term.is_carrier or previous.role == "joiner" or "+" in term.gap
        )
    ]
    bracketed_terms = [term for term in terms if term.drugs and term.is_bracketed]
    if all(term.is_carrier for term in selected_terms):
        return selected_terms + bracketed_terms
    selected_drugs = {drug for term in selected_terms for drug in term.drugs}
    is_consistent = all(selected_drugs.issuperset(term.drugs) for term in bracketed_terms)
    return selected_terms if is_consistent else []


def _has_dangling_joiner(name: str, terms: Sequence[DrugTerm]) -> bool:
    """Return whether `plus`, `with` or `+` announces an ingredient that is not named."""
    for term, next_term in pairwise([*terms, DrugTerm(role="number")]):
        is_dangling = term.role == "joiner" and not next_term.drugs and next_term.role != "carrier"
        if is_dangling and (term.text == "plus" or next_term.role == "number"):
            return True
        if "+" in term.gap and not term.drugs and term.role not in ("carrier", "container"):
            return True
    return name.rstrip().endswith("+")


def _has_orphan_salt(terms: Sequence[DrugTerm]) -> bool:
    """Return whether a component has a salt but no specific drug, as in `codeine / sod nitrate`."""
    for component in _split_components(terms):
        has_salt = any(term.role == "salt" and not term.drugs for term in component)
        if has_salt and all(term.is_vague for term in component if term.drugs):
            return True
    return False


def _split_components(terms: Sequence[DrugTerm]) -> Iterator[list[DrugTerm]]:
    component: list[DrugTerm] = []
    for term in terms:
        if _SEPARATOR.search(term.gap) or term.role == "joiner" or term.text == "in":
            yield component
            component = []
        component.append(term)
    yield component


def _is_ambiguous_pair(left: DrugTerm, right: DrugTerm) -> bool:
    """Return whether two adjacent terms may together name something other than their sum."""
    if not left.drugs or right.gap.strip(" #-"):
        return False
    if right.role == "number":  # vitamin K2
        return right.gap in ("", "-") and len(right.text) == 1
    if right.role == "salt" and not right.drugs:  # potassium nitrate
        return left.is_vague
    if not right.drugs or left.drugs == right.drugs or left.is_carrier or right.is_carrier:
        return False
    if right.text[1:2] == " ":  # the K-Tab in Losartan K Tab
        return True
    if "-" in right.gap or (left.is_vague and right.is_vague):
        return False
    if right.text.startswith("vitamin"):
        return False
    return left.is_vague or right.is_vague  # a salt or complex that is not in the vocabulary


def _has_two_related_products(terms: Sequence[DrugTerm]) -> bool:
    """Return whether the name is like `warfarin to apixaban` or `diluent for epoprostenol`."""
    previous_product, is_related = None, False
    for term in terms:
        if term.role == "relation":
            is_related = previous_product is not None
        elif term.drugs or term.role in ("carrier", "supply"):
            is_active = term.drugs and not term.is_carrier
            if is_related and is_active and term.drugs != previous_product:
                return True
            previous_product, is_related = term.drugs, False
    return False


def _count_strengths(name: str, terms: Sequence[DrugTerm]) -> int:
    """Return the length of the longest list of strengths, such as 2 for `80/12.5 mg`."""
    is_insulin = all(drug.key.startswith("insulin") for term in terms for drug in term.drugs)
    strength_count = 1
    for strength_list in _STRENGTH_LIST.findall(name.lower().replace("_", " ")):
        amounts = [
            float(number.replace(",", "."))
            for number in re.findall(r"\d+(?:[.,]\d+)?", strength_list)
        ]
        first, last = amounts[0], amounts[-1]
        is_range = not re.search(r"[/+]", strength_list) and (
            first < last <= 10 * first or not first
        )
        is_fraction = bool(re.fullmatch(r"1/([234]|\d{3,})|3/4", strength_list))
        is_insulin_mix = is_insulin and first + last == 100
        is_season = 1990 < first < 2100 and first % 100 != 0
        if not (is_range or is_fraction or is_insulin_mix or is_season):
            strength_count = max(strength_count, len(amounts))
    return strength_count


def _count_drugs(terms: Sequence[DrugTerm]) -> int:
    return len({drug for term in terms for drug in term.drugs})


def _merge_terms(terms: Sequence[DrugTerm], method: str | None = None) -> DrugTerm:
    drugs = sorted({drug for term in terms for drug in term.drugs}, key=lambda drug: drug.key)
    site = next((term.site for term in terms if term.site), None)
    return DrugTerm(drugs=tuple(drugs), site=site, method=method or terms[0].method)
