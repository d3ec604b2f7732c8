"""Language tags such as `pt-BR` as numbers, which the index keeps and compares a whole array at a time."""

import re

LANGUAGE = (1 << 24) - 1
"""The bits of the language."""
TAG = (1 << 56) - 1
"""Those of the language and its region."""
STATED = 1 << 56
"""Set if the page's address or its hreflang links give the tag, and so say that it may have translations."""

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z0-9]{2,4}))?(?:[-_][a-z0-9]{1,8})*", re.ASCII)
_SAME = {"nb": "no", "iw": "he", "hans": "cn", "hant": "tw"}


def locale_number(tag: str) -> int:
    """0 if it is no language tag."""
    if not (found := _TAG.fullmatch(tag.lower())):
        return 0
    language, region = (_SAME.get(part, part) for part in found.groups(""))
    return int.from_bytes((language.ljust(3) + region).encode(), "little")
