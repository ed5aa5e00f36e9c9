"""Which categories a spec may list. It goes into git, so it must name no person."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from binrules.data.counts.counter import Category, CategoryCounts, Counter
from binrules.evidence.personal_names import GIVEN_NAMES, SURNAME_CHARACTERS, SURNAMES

# Enough rows that a level is unlikely to be one person, even with a row for each month.
_RARE_SHARE = 0.005
_RARE_ROWS = (20, 50)
# A level with this share of the rows, and a few of them, is no person whatever the data's size.
_COMMON_SHARE = 0.1
_FEWEST_ROWS = 5
# An ordered type with no more levels than this is a scale, whose rare steps are kept too.
_LONGEST_SCALE = 100

_EMAIL = re.compile(r"\w@[\w-]+\.\w")

# With fewer values than this, a column called `applicant` holds kinds of applicant.
_FEWEST_PEOPLE = 12
# The share of the values that must look personal: of several words, and of one word, which is
# more often a town too. A column named for places or trades needs nearly all of them to.
_SHARE_OF_FULL_NAMES = 0.3
_SHARE_OF_LONE_NAMES = 0.6
_SHARE_OF_IDENTIFIERS = 0.6
_SHARE_DESPITE_THE_NAME = 0.85
# So many values, evenly spaced in their order, show those shares to within a few per cent.
_MOST_JUDGED = 500

_PERSON = (
    "customer|cust|client|applicant|appl|borrower|borr|brwr|cosigner|guarantor|debtor|obligor|user"
    "|person|holder|member|employee|patient|insured|spouse|payee|beneficiary|owner|contact|officer"
    "|manager|agent|underwriter"
)
_PART = "first|middle|last|full|sur|given|family|maiden|fore|nick|legal|f|l"
_CONTACT = "email|phone|telephone|mobile|passport|street|address|ssn|iban"
_NUMBER = "id|no|nr|nbr|num|number|key|ref"
# These two are matched against the column's name in lower case, without its punctuation.
_PERSONAL_COLUMN = re.compile(
    rf"({_PERSON}|home|work)?(({_PART})?name|({_CONTACT})(address|number|no)?)\d*"
)
_LIKELY_PERSONAL_COLUMN = re.compile(
    rf".*({_PERSON})s?(({_PART})?(name|nm|nme)|{_NUMBER})?\d*|({_PART})?(nm|nme)\d*"
    rf"|(account|acct|card|tax|national|licen[cs]e)({_NUMBER})|.*(ssn|iban|passport)({_NUMBER})?"
    r"|nombre|apellidos?|prenom|nom|nome|cognome|vorname|nachname|naam|(客户)?姓名|氏名"
)
_CATEGORY_COLUMN = re.compile(
    r".*(branch|state|county|city|town|region|district|province|country|office|store|dealer"
    r"|employer|company|merchant|school|product|brand|make|model|occupation|job|industry)"
    rf"(name|nm|code|cd|{_NUMBER})?\d*"
)

_IDENTIFIER = re.compile(
    "|".join(
        [
            r"[a-z]{0,6}[-_ #]?\d{7,}[a-z]?",  # An account, or a number on a passport.
            r"(\+?1[-. ]?)?\(?\d{3}\)?[-. ]?\d{3}[-. ]\d{4}|555-\d{4}",  # Telephones.
            r"(\+|0)(?=(\D*\d){9})[\d ()-]+",
            r"[\dx*]{3}[- ][\dx*]{2}[- ]\d{4}",  # A social security number.
            r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil's CPF.
            r"([\dx*]{4}[- ]?){2,3}\d{4}",  # A card.
            r"[a-z]{2}\d\d( ?[a-z\d]{4}){3,}( ?[a-z\d]{1,3})?",  # An IBAN.
            r"[a-z]{2}( ?\d\d){3} ?[a-d]|[a-z]{5}\d{4}[a-z]",  # British and Indian tax numbers.
            r"[\da-f]{12,}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",  # A hash, or a UUID.
            r"(\d{1,3}\.){3}\d{1,3}",  # An IP address.
            rf"({_PERSON}|acct|account|name)[-_ #]*\d+",
            r"\d+[a-z]? .+ (st|street|rd|road|ave|avenue|ln|lane|dr|drive|way|blvd|ct|court)\b.*",
        ]
    )
)
_WORD = re.compile(r"[^\W\d_]+")
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "herr", "frau", "mme"})
# Places and firms are often named after people.
_NOT_PEOPLE = re.compile(
    r"\b(st|saint|san|santa|sao|fort|port|lake|mount|north|south|east|west|new|upper|lower|central"
    r"|street|road|avenue|square|station|cross|bridge|heights|valley|island|beach|city|county"
    r"|branch|office|centre|center|mall|bank|inc|llc|ltd|plc|co|corp|group|motors|sons"
    r"|university|college|school|hospital)\b|&"
)


def listable(
    name: str, counts: CategoryCounts, whole: Counter, least_rows: float | None
) -> list[Category]:
    """Return the levels that a spec may list. The others are pooled.

    A `least_rows` that the user chose replaces every default.
    """
    # Among very many levels, a heavy row is likelier one sampled person than many equal rows.
    by_weight = whole.weights_are_counts and np.count_nonzero(counts.rows) <= _LONGEST_SCALE
    sizes = counts.table.sum(axis=1) if by_weight else counts.rows
    is_scale = counts.is_ordered and len(counts.levels) <= _LONGEST_SCALE
    common = max(_COMMON_SHARE * whole.cases, _FEWEST_ROWS)
    least = least_rows
    if least is None:
        least = max(min(np.clip(_RARE_SHARE * whole.cases, *_RARE_ROWS), common), _FEWEST_ROWS)
    enough = np.flatnonzero(sizes >= (0 if is_scale else max(least, 1)))
    if least_rows is None and is_personal(name, [counts.levels[at] for at in enough.tolist()]):
        enough = np.flatnonzero(sizes >= common)
    return [
        level
        for level in map(counts.levels.__getitem__, enough.tolist())
        if (
            not (least_rows is None and "@" in level and _EMAIL.search(level))
            if isinstance(level, str)
            else math.isfinite(level)
        )
    ]


def listable_labels(rows: Mapping[Category, int], whole: Counter) -> dict[Category, int]:
    """Return those of a target's labels that may be listed, in order and with their rows."""
    labels = sorted(rows)
    sizes = np.array([rows[label] for label in labels], np.float64)
    counts = CategoryCounts(levels=labels, table=sizes[:, None], rows=sizes, missing=np.zeros(1))
    return {label: rows[label] for label in listable("target", counts, whole, None)}


def is_personal(name: str, values: Sequence[Category]) -> bool:
    """Say whether a column names people. `values` are those common enough to be listed."""
    column = re.sub(r"[\W_]", "", name).lower()
    if _PERSONAL_COLUMN.fullmatch(column):
        return True
    if len(values) >= _FEWEST_PEOPLE and _LIKELY_PERSONAL_COLUMN.fullmatch(column):
        return True
    texts = list(map(_plain, sorted(values)[:: len(values) // _MOST_JUDGED + 1]))
    is_category = bool(_CATEGORY_COLUMN.fullmatch(column))
    signs = [(_is_full_name, _SHARE_OF_FULL_NAMES), (_is_lone_name, _SHARE_OF_LONE_NAMES)]
    if not is_category:  # A branch has a long code, and an address too.
        signs.append((_is_identifier, _SHARE_OF_IDENTIFIERS))
    return any(
        sum(map(has_sign, texts)) > len(texts) * (_SHARE_DESPITE_THE_NAME if is_category else share)
        for has_sign, share in signs
    )


def _plain(value: Category) -> str:
    """Spell a value in lower case, without accents or apostrophes."""
    text = value if isinstance(value, str) else f"{value:.20g}"
    if text.isascii():
        return text.replace("'", "").lower().strip()
    letters = (
        each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each)
    )
    return re.sub("['’]", "", unicodedata.normalize("NFC", "".join(letters))).lower().strip()


def _is_identifier(text: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(text))


def _is_full_name(text: str) -> bool:
    words = _WORD.findall(text)
    if not 2 <= len(words) <= 5 or _NOT_PEOPLE.search(text):
        return False
    if words[0] in _TITLES or re.fullmatch(r"([a-z]\. ?)+[a-z-]{3,}", text):
        return True
    # A surname alone counts only beside an initial: "Oak Park" and "Line Cook" end in surnames.
    has_initial = any(len(each) == 1 for each in words)
    surnames = sum(each in SURNAMES for each in words)
    return not GIVEN_NAMES.isdisjoint(words) or surnames + has_initial * bool(surnames) > 1


def _is_lone_name(text: str) -> bool:
    """Recognise a given name or a surname, alone or at either end of a short text."""
    if 2 <= len(text) <= 3 and text[0] in SURNAME_CHARACTERS:
        return True
    words = _WORD.findall(text)
    if not 1 <= len(words) <= 3:
        return False
    is_name = any(each in GIVEN_NAMES or each in SURNAMES for each in (words[0], words[-1]))
    # A number marks a place, as in the branches "Austin 1" and "Austin 2".
    return is_name and not (re.search(r"\d", text) or _NOT_PEOPLE.search(text))
