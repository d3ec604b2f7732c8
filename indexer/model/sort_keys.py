"""Keys that sort text as people do: with no regard to case or accents, and with numbers by their size."""

import re

from indexer.analysis.variants import unaccented

_DIGITS = re.compile(r"[0-9]+")
_AMOUNT = re.compile(
    r"(?P<sign>[-−]?)(?P<currency>[$€£¥₪₹]?) ?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)"
    r"(?:[.,](?P<fraction>[0-9]+))? ?(?P<unit>[^0-9]*)"
)
_NINES_COMPLEMENT = str.maketrans("0123456789", "9876543210")
_MAX_DIGITS = 99


def title_key(title: str) -> str:
    """Puts "rule 2" before "rule 10", and "section 1.9" before "section 1.10"."""
    return _DIGITS.sub(lambda digits: _sized(digits[0]), unaccented(title.casefold()))


def value_key(value: str) -> str:
    """As `title_key`, but a value that is one amount, such as `-3`, `2.25` or `$1,200`, goes by that amount."""
    if not (amount := _AMOUNT.fullmatch(value)):
        return title_key(value)
    key = _sized(amount["whole"].replace(",", "")) + (f".{amount['fraction']}" if amount["fraction"] else "")
    if amount["sign"]:  # "-" comes before all digits, and "~" puts -1 after -1.5
        key = f"-{key.translate(_NINES_COMPLEMENT)}~"
    return f"{key} {title_key(amount['currency'] + amount['unit'])}".rstrip()


def _sized(digits: str) -> str:
    """The digits after their count, so that a longer number sorts later."""
    digits = digits.lstrip("0")
    return f"{min(len(digits), _MAX_DIGITS):02}{digits}"
