"""Resolve drug names and codes to ingredient keys, and record each match in `vocab.drug_name`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from pyrepurpose.terminology import drug_exclusions, drug_routes, drug_text
from pyrepurpose.terminology.drug_codes import (
    DrugCode,
    DrugConcept,
    fetch_named_concepts,
    find_concepts,
    list_ndc_candidates,
)
from pyrepurpose.terminology.drug_lexicon import (
    NO_EXPOSURE,
    SITES,
    USER_SYNONYM,
    DrugTerm,
    Ingredient,
    Lexicon,
    normalize_unknown_name,
)
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_rows

UNKNOWN_NAME_METHOD = "own spelling"
_METHODS_BY_CODE_SYSTEM = {"omop": "OMOP concept", "rxnorm": "RxNorm id", "ndc": "NDC"}
_MAX_RXNORM_DIGITS = 7


class Product(NamedTuple):
    """The fields of a record that identify a medicine."""

    name: str | None = None
    route: str | None = None
    form: str | None = None
    rxnorm: str | None = None
    ndc: str | None = None
    concept_id: str | None = None


class DrugMatch(NamedTuple):
    """The result of resolving a product or label.

    Attributes:
        drugs: The sorted keys to which it exposes a patient.
        method: How it matched, as stored in `vocab.drug_name`.
        exclusion_reason: Why it is no exposure, if `drugs` is empty.
        is_unknown: Whether no vocabulary explains all of it. Its key is then its normalized name.
        source_name: Its name, or else its code. A user's synonym refers to this text.
        route: The normalized route, such as oral or intravenous, if one is stated or implied.
    """

    drugs: tuple[str, ...]
    method: str
    exclusion_reason: str | None = None
    is_unknown: bool = False
    source_name: str = ""
    route: str | None = None

    @property
    def key(self) -> str:
        """The key of the whole product. A combination's ingredients are joined by `/`."""
        return "/".join(self.drugs)


def resolve_products(
    connection: Connection, products: Iterable[Product]
) -> dict[Product, DrugMatch]:
    """Resolve the `products` of health records, and record the key of each ingredient."""
    matches = DrugResolver(connection).resolve_products(products)
    _record_matches(connection, matches.values(), include_combinations=False)
    return matches


def resolve_product_names(connection: Connection, names: Iterable[str]) -> dict[str, DrugMatch]:
    """Resolve and record the product `names` of a file of effects. Every name gets a key."""
    resolver = DrugResolver(connection)
    matches = {name: resolver.resolve_name(name) for name in names}
    _record_matches(connection, matches.values(), include_combinations=True)
    return matches


def resolve_labels(connection: Connection, labels: Iterable[str]) -> dict[str, str]:
    """Return and record the key of each label of a public source, matrix or indication list."""
    resolver = DrugResolver(connection)
    matches = {label: resolver.resolve_label(label) for label in labels}
    _record_matches(connection, matches.values(), include_combinations=True)
    return {label: match.key for label, match in matches.items()}


def filter_known_labels(connection: Connection, labels: Iterable[str]) -> set[str]:
    """Return the `labels` that are in a vocabulary. Nothing is recorded."""
    resolver = DrugResolver(connection)
    return {label for label in labels if not resolver.resolve_label(label).is_unknown}


class DrugResolver:
    """Matches by the user's synonyms, then codes, bundled names and a loaded vocabulary's names."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lexicon = Lexicon.from_database(connection)

    def resolve_label(self, label: str) -> DrugMatch:
        """Resolve a `label` that consists only of ingredients and salts, or is a key."""
        key = normalize_unknown_name(label)
        term = self._get_user_term(label) or self._parse_label(label)
        term = term or self._lexicon.parse_local_key(key)
        if term is None:
            return _create_unknown_match(key, label)
        site = drug_routes.get_site(self._lexicon, term)
        return DrugMatch(term.get_keys(site), term.method, source_name=label)

    def resolve_name(self, name: str) -> DrugMatch:
        """Resolve a product from its `name` alone. One that is no exposure also gets a key."""
        match = self._resolve_product(Product(name), None, "")
        return match if match.drugs else self.resolve_label(name)

    def resolve_products(self, products: Iterable[Product]) -> dict[Product, DrugMatch]:
        """Resolve `products` by their codes and names, with one code query per vocabulary."""
        code_groups = {product: list(_iter_code_groups(product)) for product in products}
        codes = (code for groups in code_groups.values() for group in groups for code in group)
        query = "SELECT rxnorm, drug FROM vocab.drug WHERE rxnorm IS NOT NULL"
        concepts = {
            ("rxnorm", rxnorm): DrugConcept(key, [key])
            for rxnorm, key in fetch_rows(self._connection, query)
        } | find_concepts(self._connection, codes)
        return {
            product: self._resolve_product(product, *_select_concept(groups, concepts))
            for product, groups in code_groups.items()
        }

    def _resolve_product(
        self, product: Product, concept: DrugConcept | None, code_method: str
    ) -> DrugMatch:
        lexicon = self._lexicon
        name = _get_source_name(product, concept)
        if not name:
            return DrugMatch((), "none", "no drug name or code")
        if lexicon.user_synonyms.get(normalize_unknown_name(name)) == NO_EXPOSURE:
            user_reason = "marked as no exposure in the user's terms"
            return DrugMatch((), USER_SYNONYM, user_reason, source_name=name)

        term = self._find_ingredients(name, concept, code_method)
        description = f"{product.form or ''}; {concept.name if concept else ''}"
        text = f"{name}; {description}"
        all_name_terms = drug_text.parse_terms(lexicon, name)
        name_terms, _ = drug_text.split_denied(all_name_terms)
        form_terms, _ = drug_text.split_denied(lexicon.tokenize(description))
        route_terms = drug_routes.parse_route(lexicon, product.route or "")
        detail_terms = form_terms + route_terms

        is_user_synonym = self._get_user_term(name) is not None
        if not is_user_synonym:
            drugs = term.drugs if term else ()
            active_drugs = drug_exclusions.remove_carriers(drugs, text, name_terms + detail_terms)
            reason = drug_exclusions.get_negation_reason(
                name, all_name_terms, drugs
            ) or drug_exclusions.get_non_medicine_reason(name_terms, detail_terms, active_drugs)
            if reason or (drugs and not active_drugs):
                reason = reason or drug_exclusions.CARRIER
                return DrugMatch((), "not a medicine", reason, source_name=name)
            term = replace(term, drugs=tuple(active_drugs)) if term else None

        stated_route = drug_routes.get_route(route_terms, form_terms, name_terms)
        site = drug_routes.get_site(lexicon, term, route_terms, form_terms, name_terms)
        if term is None:
            has_site_in_name = drug_routes.get_site(lexicon, None, name_terms) in SITES
            ingredient = Ingredient(normalize_unknown_name(name))
            key = ingredient.get_key(None if has_site_in_name else site)
            return _create_unknown_match(key, name, stated_route)
        is_site_known = stated_route or site or is_user_synonym
        if not is_site_known and drug_routes.is_site_ambiguous(term, text, name_terms + form_terms):
            key = normalize_unknown_name(name)
            if not drug_routes.is_site_ambiguous(term, name, name_terms):
                key += " (route unknown)"  # the name alone may be the systemic drug's key
            return _create_unknown_match(key, name)
        # An ingredient's only site does not imply the route: nystatin is also taken orally.
        implied_route = term.site if any(drug.only_site for drug in term.drugs) else site
        route = stated_route or implied_route
        return DrugMatch(term.get_keys(site), term.method, source_name=name, route=route)

    def _find_ingredients(
        self, name: str, concept: DrugConcept | None, code_method: str
    ) -> DrugTerm | None:
        if term := self._get_user_term(name):
            return term
        if concept and concept.ingredients:
            code_term = self._lexicon.parse_keys(self._get_concept_keys(concept), code_method)
            name_term = self._parse_name(name)
            # A code may identify only the ingredient, while the name implies a site: Timoptic.
            if name_term and name_term.drugs == code_term.drugs:
                return replace(code_term, site=name_term.site)
            return code_term
        if concept and (term := self._parse_name(concept.name)):
            return replace(term, method=code_method)
        return self._parse_name(name)

    def _parse_name(self, name: str) -> DrugTerm | None:
        if term := self._parse_label(name):
            return term
        term = drug_text.parse_product_name(self._lexicon, name)
        if term is None and self._extended_lexicon:
            term = drug_text.parse_product_name(self._extended_lexicon, name)
        if term and term.method != USER_SYNONYM:
            term = replace(term, method=f"{term.method} within the name")
        return term

    def _parse_label(self, label: str) -> DrugTerm | None:
        term = drug_text.parse_label(self._lexicon, label)
        if term is None and self._extended_lexicon:
            term = drug_text.parse_label(self._extended_lexicon, label)
        return term

    def _get_user_term(self, name: str) -> DrugTerm | None:
        keys = self._lexicon.user_synonyms.get(normalize_unknown_name(name), NO_EXPOSURE)
        return None if keys == NO_EXPOSURE else self._lexicon.parse_keys(keys, USER_SYNONYM)

    def _get_concept_keys(self, concept: DrugConcept) -> str:
        """Return the keys of the ingredient names of `concept`, joined by `/`."""
        keys: set[str] = set()
        for name in concept.ingredients:
            if term := self._get_user_term(name) or drug_text.parse_label(self._lexicon, name):
                keys.update(drug.key for drug in term.drugs)
            else:
                keys.add(normalize_unknown_name(name).replace("/", "-"))
        return "/".join(sorted(keys - {"inert ingredients"} or keys))

    @cached_property
    def _extended_lexicon(self) -> Lexicon | None:
        """The lexicon plus a loaded vocabulary. It is a fallback, as it includes common words."""
        concepts = fetch_named_concepts(self._connection)
        if not concepts:
            return None
        lexicon = Lexicon.from_database(self._connection)
        for concept in concepts:
            keys = self._get_concept_keys(concept)
            if "/" not in keys:
                lexicon.ingredients.setdefault(keys, Ingredient(keys, is_vague=True))
            lexicon.add_phrase(concept.name, keys, "loaded vocabulary", overwrite=False)
        return lexicon


def _create_unknown_match(key: str, source_name: str, route: str | None = None) -> DrugMatch:
    return DrugMatch(
        (key,), UNKNOWN_NAME_METHOD, is_unknown=True, source_name=source_name, route=route
    )


def _iter_code_groups(product: Product) -> Iterator[list[DrugCode]]:
    """Yield the candidate codes of each field of `product`, most reliable field first."""
    name = (product.name or "").strip()
    is_short = len(name) <= _MAX_RXNORM_DIGITS
    if product.concept_id:
        yield [("omop", product.concept_id)]
    for rxnorm in (product.rxnorm, name if name.isdigit() and is_short else None):
        if rxnorm:
            yield [("rxnorm", rxnorm)]
    for ndc in (product.ndc, None if is_short else name):
        if ndc:
            yield [("ndc", code) for code in list_ndc_candidates(ndc)]


def _select_concept(
    code_groups: list[list[DrugCode]], concepts: Mapping[DrugCode, DrugConcept]
) -> tuple[DrugConcept | None, str]:
    """Return the concept and method of the first group whose known codes agree.

    A concept with ingredients takes precedence over an earlier one without.
    """
    candidates = []
    for codes in code_groups:
        matches = [concepts[code] for code in codes if code in concepts]
        if matches and all(concept == matches[0] for concept in matches):
            candidates.append((matches[0], _METHODS_BY_CODE_SYSTEM[codes[0][0]]))
    return min(candidates, key=lambda pair: not pair[0].ingredients, default=(None, ""))


def _get_source_name(product: Product, concept: DrugConcept | None) -> str:
    if product.name and product.name.strip():
        return product.name
    if concept:
        return concept.name
    codes = {"rxnorm": product.rxnorm, "omop concept": product.concept_id, "ndc": product.ndc}
    names = (f"{system} {code}" for system, code in codes.items() if (code or "").strip("0"))
    return next(names, "")


def _record_matches(
    connection: Connection, matches: Iterable[DrugMatch], *, include_combinations: bool
) -> None:
    """Merge `matches` into `vocab.drug_name`, and leave them in the temp table `new_drug_name`."""
    rows = {
        (match.source_name, drug, match.method)
        for match in matches
        for drug in ((*match.drugs, match.key) if include_combinations else match.drugs)
    }
    if rows:
        statement = "CREATE OR REPLACE TEMP TABLE new_drug_name AS FROM vocab.drug_name LIMIT 0"
        execute(connection, statement)
        insert_rows(connection, "new_drug_name", sorted(rows))
        run_script(connection, "terminology/record_drug_names")
