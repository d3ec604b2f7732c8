"""A small university's pages, with a person, a course, an event and an article that declare what they are."""

import json

from tests.support.loopback import page


def declared(kind, name, text, head="", **properties):
    """A page with schema.org data."""
    item = {"@context": "https://schema.org", "@type": kind, "name": name, **properties}
    return page(name, text, head=f'{head}<script type="application/ld+json">{json.dumps(item)}</script>')


def _in(department):
    return f'<meta name="department" content="{department}">'


FACETS = """[facets]
department = { selector = "meta[name=department]", attribute = "content", label = "Faculty" }
"""
PAGES = {
    "/people/ada": declared(
        "Person",
        "Dr. Ada Quill",
        "She teaches optics and builds telescopes.",
        _in("Physics"),
        jobTitle="Professor",
        worksFor="School of Science",
        email="ada@example.org",
        telephone="+1 (555) 010-2030",
    ),
    "/courses/lenses": declared(
        "Course", "Lenses", "A first course in optics.", _in("Physics"), courseCode="PHY 101"
    ),
    "/courses/colour": declared(
        "Course", "Colour", "The optics of paint, for painters.", _in("Art"), courseCode="ART 7"
    ),
    "/events/stars": declared(
        "Event",
        "Star night",
        "Try our optics on the roof.",
        startDate="2031-02-20T19:00:00-08:00",
        endDate="2031-02-20T21:30:00-08:00",
        location="The observatory",
    ),
    "/news/prize": declared(
        "NewsArticle", "A prize", "Our optics group has won.", author="Ben Reed", datePublished="2024-03-05"
    ),
    "/מדע/פיזיקה/אור": page("Optics ותורת האור", "Optics היא תורת האור, והיא ענף של הפיזיקה", lang="he"),
}

ANSWER = "Visitors can park in the north garage, which is open all day and costs two dollars an hour."
_RULES = "<p>" + " ".join(f"Rule {number} is plain." for number in range(120))
HANDBOOK = {
    "/handbook": page(
        "Travel handbook",
        f"<h2 id=park>Where can I park?</h2><p>{ANSWER}</p><h2 id=bus>Buses</h2>{_RULES}"
        f"<h2 id=staff>Staff permits</h2>{_RULES}<h2 id=night>Night permits</h2>{_RULES}",
    )
}
PIN = """[[pin]]
query = "optics"
urls = ["mailto:help@example.org"]
title = "Ask the help desk"
text = "We answer within a day."
"""
