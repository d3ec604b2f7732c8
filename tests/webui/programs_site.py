"""A data folder for the tests of what programs get. It has a private page on each of two sites."""

from indexer.admin import tokens
from tests.support.loopback import page
from tests.support.product import ORIGIN

OTHER = "https://other.example.net"
FEES = "Tuition is 900 euros a term. It is due in October."
SETTINGS = f"""
[web]
title = "Example University"
[[site]]
url = "{ORIGIN}/"
text.fields.department.selector = ".department"
"""


def fill(scavo, more_settings=""):
    """Returns a read token for the first site."""
    scavo.configure(more_settings + SETTINGS)
    head = '<meta name="description" content="What it costs">'
    scavo.index(
        {
            "/fees": page("Fees", f"<h2 id=t>Tuition</h2><p>{FEES}<p class=department>Finance", head=head),
            "/library": page("Library", "<p>The library lends books. No tuition is asked."),
            f"{OTHER}/zoo": page("Zoo", "<p>Zebras live here."),
        }
    )
    private = {"/salaries": "Tuition pays for salaries.", f"{OTHER}/keys": "Tuition buys keys."}
    scavo.index({url: page("Staff only", f"<p>{text}") for url, text in private.items()}, private=True)
    return tokens.add_token(scavo.home, "reader", "read", [ORIGIN])
