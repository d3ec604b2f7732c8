"""Parses XML into a tree that is cheap to walk, or says why it will not."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from indexer.errors import UnreadableError

MAX_NESTING = 256
MAX_NAMESPACE = 1000
# The tree spells the namespace out in the name of each element.
_LONG_NAMESPACE = re.compile(
    rb"""xmlns[\w:.-]{0,100}\s{0,9}=\s{0,9}(["'])(?:(?!\1).){%d}""" % (MAX_NAMESPACE + 1), re.DOTALL
)


def xml_tree(xml: str | bytes) -> Element:
    """Expat loads no external entity, and limits how far internal ones expand."""
    if _LONG_NAMESPACE.search(xml.encode() if isinstance(xml, str) else xml):
        raise UnreadableError(f"it has an XML namespace of more than {MAX_NAMESPACE:,} characters")
    try:
        root = fromstring(xml)
    except ParseError as error:
        if "amplification" in str(error):
            raise UnreadableError("its XML entities expand to many times its size") from None
        raise
    level = [root]
    for _ in range(MAX_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise UnreadableError(f"its elements are nested more than {MAX_NESTING} deep")
