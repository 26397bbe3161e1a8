"""The words and phrases of drug names, and a tokenizer that splits a name into them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from pyrepurpose.warehouse.sql import Connection, fetch_rows

NO_EXPOSURE = "none"
USER_SYNONYM = "user's synonym"  # a matching method
# Local sites of application, in order of precedence: an ophthalmic ointment is ophthalmic.
SITES = (
    "ophthalmic",
    "otic",
    "nasal",
    "vaginal",
    "intrauterine",
    "intravesical",
    "intraarticular",
    "intrathecal",
    "inhaled",
    "topical",
)
# These sites get a separate key only for the drugs that list them in `local_routes`.
ENTERAL_SITES = ("oral", "rectal")
# Up to these concentrations, in percent, these are carrier solutions and not treatments.
MAX_CARRIER_PERCENT = {"sodium chloride": 1.0, "dextrose": 10.0}

_STRENGTH = re.compile(
    r"(?<![\d.,])\d[\d.,]*\s*"
    r"(%|(mg|mcg|[uμ]g|ng|g|gm|(milli|micro|nano)?grams?|ml|l|meq|mmol|units?|unt|i?u)\b)"
    r"(\s*(iodine|iron|i|fe|pe)(?=\s*/\s*[\d.]*\s*ml\b))?"  # 300 mg iodine/mL
    r"(\s*/\s*[\d.]*\s*(ml|l|g|mg|kg|h|hrs?|hours?|day|dose|act\w*|spray|puff)\b)?"
)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SITE_SUFFIX = re.compile(rf"(.+) \(({'|'.join(SITES + ENTERAL_SITES)})\)")
_MAX_PHRASE_WORDS = 8
_MIN_TRUNCATED_LENGTH = 7
_COMBINING_FORM = re.compile(r".*(yl|oxy|o)")  # methyl, hydroxy and dextro start many names


@dataclass(frozen=True)
class Ingredient:
    """A row of `vocab.drug`, whose columns the data dictionary describes."""

    key: str
    only_site: str | None = None
    usual_sites: tuple[str, ...] = ()
    is_vague: bool = False
    local_routes: tuple[str, ...] = ()
    has_local_form: bool = True
    counter_ions: tuple[str, ...] = ()
    is_antiallergic: bool = False

    def can_form_salt(self, ion: str) -> bool:
        """Return whether `ion`, next to this ingredient in a name, is its counter-ion."""
        if ion == "sodium phosphate":  # the ester of a steroid, not a second mineral salt
            return " " not in self.key and not self.is_vague
        return ion in self.counter_ions or (ion == "sodium" and not self.is_vague)

    def get_key(self, site: str | None) -> str:
        """Return the key for application at `site`. A local form has a separate key."""
        if site in ENTERAL_SITES:
            return f"{self.key} ({self.local_routes[0]})" if site in self.local_routes else self.key
        if site is None or self.only_site or site in self.usual_sites:
            return self.key
        return f"{self.key} ({site})"


@dataclass(frozen=True)
class DrugTerm:
    """A word or phrase of a drug name, or the merged ingredients of a whole name.

    Attributes:
        text: The normalized words.
        drugs: The ingredients that it denotes.
        role: Its role in `vocab.drug_word`, such as salt or oral, or "number".
        site: The site that a brand implies, as Timoptic implies ophthalmic.
        method: How `drugs` matched, as stored in `vocab.drug_name`.
        gap: The punctuation before it, in which `#` replaces a strength.
        is_bracketed: Whether it is inside brackets.
    """

    text: str = ""
    drugs: tuple[Ingredient, ...] = ()
    role: str | None = None
    site: str | None = None
    method: str = ""
    gap: str = ""
    is_bracketed: bool = False

    @property
    def is_unknown(self) -> bool:
        """Whether it is a word outside the vocabulary."""
        return not self.drugs and not self.role

    @property
    def is_vague(self) -> bool:
        """Whether it is one nonspecific ingredient, such as insulin or calcium."""
        return any(drug.is_vague for drug in self.drugs) and len(self.drugs) == 1

    @property
    def is_carrier(self) -> bool:
        """Whether it is saline or dextrose."""
        return len(self.drugs) == 1 and self.drugs[0].key in MAX_CARRIER_PERCENT

    def get_keys(self, site: str | None) -> tuple[str, ...]:
        """Return the sorted keys of `drugs` for application at `site`."""
        return tuple(sorted({drug.get_key(site) for drug in self.drugs}))


@dataclass
class Lexicon:
    """An in-memory index of the drug vocabulary. `user_synonyms` maps normalized names to keys."""

    ingredients: dict[str, Ingredient] = field(default_factory=dict)
    user_synonyms: dict[str, str] = field(default_factory=dict)
    _phrases: dict[tuple[str, ...], DrugTerm] = field(default_factory=dict)
    _local_mixtures: dict[frozenset[Ingredient], str] = field(default_factory=dict)

    @classmethod
    def from_database(cls, connection: Connection) -> Lexicon:
        """Index `vocab.drug`, `vocab.drug_word` and `vocab.drug_synonym`."""
        lexicon = cls()
        query = (
            "SELECT drug, only_site, usual_sites, is_vague, local_routes, has_local_form, "
            "counter_ions, is_antiallergic FROM vocab.drug ORDER BY drug"
        )
        for row in fetch_rows(connection, query):
            key, only_site, sites, is_vague, routes, has_local_form, ions, is_antiallergic = row
            lexicon.ingredients[key] = Ingredient(
                key,
                only_site,
                usual_sites=tuple((sites or "").split()),
                is_vague=bool(is_vague),
                local_routes=tuple((routes or "").split()),
                has_local_form=has_local_form is not False,
                counter_ions=tuple((ions or "").split()),
                is_antiallergic=bool(is_antiallergic),
            )
            lexicon.add_phrase(key, key, "ingredient")
        for word, role in fetch_rows(
            connection, "SELECT word, role FROM vocab.drug_word ORDER BY word"
        ):
            words = _parse_phrase(word)
            lexicon._phrases[words] = replace(lexicon._phrases.get(words, DrugTerm()), role=role)
        for name, drug, origin in fetch_rows(
            connection,
            "SELECT name, drug, origin FROM vocab.drug_synonym ORDER BY origin = 'user', name",
        ):
            if origin == "user":
                lexicon.user_synonyms[normalize_unknown_name(name)] = drug
            if drug != NO_EXPOSURE and not _STRENGTH.search(name):
                lexicon.add_phrase(name, drug, USER_SYNONYM if origin == "user" else "synonym")
            if "/" in drug and (mixture := lexicon.parse_keys(drug, "")).site:
                lexicon._local_mixtures[frozenset(mixture.drugs)] = mixture.site
        for drug in sorted(set(lexicon.user_synonyms.values()) - {NO_EXPOSURE}):
            for ingredient in lexicon.parse_keys(drug, "").drugs:
                lexicon.add_phrase(ingredient.key, ingredient.key, USER_SYNONYM, overwrite=False)
        return lexicon

    def parse_keys(self, keys: str, method: str) -> DrugTerm:
        """Return the term for `keys`: one key, or several joined by `/`."""
        drugs, site = [], None
        for key in [keys] if keys in self.ingredients else keys.split("/"):
            if suffix_match := _SITE_SUFFIX.fullmatch(key):
                base = self.ingredients.get(suffix_match[1]) or Ingredient(suffix_match[1])
                if suffix_match[2] in SITES or base.get_key(suffix_match[2]) == key:
                    key, site = suffix_match.groups()
            drugs.append(self.ingredients.get(key) or Ingredient(key))
        return DrugTerm(drugs=tuple(drugs), site=site, method=method)

    def parse_local_key(self, key: str) -> DrugTerm | None:
        """Return the term for a known ingredient's local `key`, such as `vancomycin (oral)`."""
        suffix_match = _SITE_SUFFIX.fullmatch(key)
        drug = self.ingredients.get(suffix_match[1]) if suffix_match else None
        is_key = suffix_match and drug and drug.get_key(suffix_match[2]) == key
        return self.parse_keys(key, "ingredient") if is_key else None

    def get_default_site(self, drugs: tuple[Ingredient, ...]) -> str | None:
        """Return the site that the combination `drugs` implies, if any.

        It is the site of a brand with the same ingredients, or else one ingredient's only site:
        timolol with dorzolamide is ophthalmic.
        """
        only_sites = (drug.only_site for drug in drugs if drug.only_site)
        return self._local_mixtures.get(frozenset(drugs)) or next(only_sites, None)

    def add_phrase(self, name: str, keys: str, method: str, *, overwrite: bool = True) -> None:
        """Map the phrase `name` to `keys`, which are joined by `/`."""
        words = _parse_phrase(name)
        if overwrite or words not in self._phrases:
            self._phrases[words] = self.parse_keys(keys, method)

    def tokenize(self, name: str, *, expand_truncated: bool = False) -> list[DrugTerm]:
        """Split `name` into terms from left to right, by longest match.

        With `expand_truncated`, a unique prefix of an ingredient also matches it.
        """
        tokens = list(_iter_tokens(name))
        terms, start = [], 0
        while start < len(tokens):
            phrase = _join_tokens(tokens[start : start + _MAX_PHRASE_WORDS])
            while len(phrase) > 1 and phrase not in self._phrases:
                phrase = phrase[:-1]
            _, gap, is_bracketed = tokens[start]
            term = self._phrases.get(phrase) or self._parse_word(phrase[0], expand_truncated)
            terms.append(replace(term, text=" ".join(phrase), gap=gap, is_bracketed=is_bracketed))
            start += len(phrase)
        return terms

    def _parse_word(self, word: str, expand_truncated: bool) -> DrugTerm:
        """Return the term for a `word` that is not in the vocabulary as written."""
        if word.isdigit():
            return DrugTerm(role="number")
        for index in range(3, min(len(word) - 2, 12)):  # a site joined to a form: eyedrops
            site, form = self._phrases.get((word[:index],)), self._phrases.get((word[index:],))
            is_site = site and site.role in (*SITES, *ENTERAL_SITES)
            if site and is_site and form and form.role in ("local", "liquid", "gel", "topical"):
                return site
        return (self._expand_truncated(word) if expand_truncated else None) or DrugTerm()

    def _expand_truncated(self, word: str) -> DrugTerm | None:
        """Return the one ingredient that `word` truncates, or spells with a final e."""
        if len(word) < _MIN_TRUNCATED_LENGTH or _COMBINING_FORM.fullmatch(word):
            return None
        if word.endswith("e") and word[:-1] in self.ingredients:
            return self._phrases[(word[:-1],)]
        phrases = self._sorted_phrases
        completions = phrases[bisect_left(phrases, (word,)) : bisect_left(phrases, (f"{word}~",))]
        keys = [p[0] for p in completions if len(p) == 1 and p[0] in self.ingredients]
        is_unique = len({self._phrases[phrase].drugs for phrase in completions}) == 1
        return self._phrases[(keys[0],)] if keys and is_unique else None

    @cached_property
    def _sorted_phrases(self) -> list[tuple[str, ...]]:
        """Cached on the first truncated word, so `add_phrase` must not be called later."""
        return sorted(self._phrases)


def normalize_unknown_name(name: str) -> str:
    """Return `name` in NFC and lower case with single spaces, which is an unknown name's key."""
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def _parse_phrase(text: str) -> tuple[str, ...]:
    return _join_tokens(list(_iter_tokens(text)))


def _join_tokens(tokens: list[tuple[str, str, bool]]) -> tuple[str, ...]:
    """Return the lookup key of `tokens`. It ignores punctuation, except `/` and `;`."""
    return tuple(
        f"/{word}" if index and ("/" in gap or ";" in gap) else word
        for index, (word, gap, _) in enumerate(tokens)
    )


def _iter_tokens(name: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each word of `name`, the punctuation before it, and whether it is inside brackets."""
    text = name.lower()
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    text = _STRENGTH.sub("#", text.replace("'", "").replace("_", " "))
    end = depth = 0
    for word in _WORD.finditer(text):
        gap, end = text[end : word.start()], word.end()
        depth = max(0, depth + sum(map(gap.count, "([{")) - sum(map(gap.count, ")]}")))
        yield word.group(), gap, depth > 0
