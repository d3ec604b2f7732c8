"""Pages that declare a kind and have named fields; and a random university of them, for checking counts."""

import json
from random import Random

from tests.support.loopback import page

FACETS = '[facets]\ndepartment = ".dept"\nlevel = ".level"\n'
HOSTS = ("uni.test", "law.uni.test", "old.law.uni.test", "other.test")
TOPICS = {
    "fees": "Tuition fees are paid each semester, and scholarships lower the cost of a degree.",
    "housing": "Students live in residence halls, where each room has two beds and a shared kitchen.",
    "parking": "Cars need a parking permit, and visitors may use the garage behind the stadium.",
    "library": "The library lends books and journals, and its reading rooms are open late.",
}
_DEPARTMENTS = ("Physics", "physics", "Law", "Fine Arts", "Économie")
_SETTINGS = f"""
{FACETS}author = true

[collections.law]
under = ["https://law.uni.test/", "https://uni.test/de/"]

[collections.advanced]
kind = ["course", "event"]
fields = {{ level = ["300", "1000"] }}

[[site]]
url = "https://uni.test/staff/"
crawl.public = false

[[site]]
url = "https://other.test/staff/"
crawl.public = false

[[pin]]
query = "fees"
urls = ["https://uni.test/p0", "https://law.uni.test/p1", "https://uni.test/staff/p2", "https://other.test/p3"]

[[pin]]
query = "parking"
title = "Buy a permit"
urls = ["https://permits.test/"]
"""


def declaring(kind, title, text="", lang="en", fields=None, **properties):
    """A page with a schema.org type, if `kind` is one. `fields` has lists of values by CSS class."""
    stated = json.dumps({"@type": kind, "name": title, **properties})
    head = f'<script type="application/ld+json">{stated}</script>' if kind else ""
    values = "".join(f'<dd class="{name}">{each}' for name, own in (fields or {}).items() for each in own)
    return page(title, f"<main><h1>{title}</h1><p>{text}</p><dl>{values}</dl></main>", head=head, lang=lang)


def fill_at_random(product, seed, families=22):
    """Families of pages that are translations, near-duplicates and copies of each other, and differ in every facet."""
    random, pages = Random(seed), {}
    for family in range(families):
        topics = random.sample(list(TOPICS), random.randint(1, 2))
        texts = [
            " ".join([*map(TOPICS.get, topics), *(f"w{family}x{k}y{n}" for n in range(90))]) for k in "ab"
        ]
        for host in random.sample(HOSTS, random.randint(1, 3)):
            for folder in random.sample(["", "", "de/", "it/", "staff/"], random.randint(1, 3)):
                html = declaring(
                    random.choice(["", "", "Person", "Course", "Event", "NewsArticle"]),
                    f"About {topics[0]} {family}",
                    f"{random.choice(texts)} {random.choice(topics)} {len(pages)}",
                    lang=folder[:2] if len(folder) == 3 else "en",
                    fields={
                        "dept": random.sample(_DEPARTMENTS, random.randint(0, 2)),
                        "level": random.sample(["100", "300", "1000"], random.randint(0, 1)),
                    },
                    author=random.sample(["Anna Rossi", "Li Wei"], random.randint(0, 2)),
                    datePublished=f"{random.randint(2019, 2022)}-05-01",
                )
                pages[f"https://{host}/{folder}p{family}"] = html
                if random.random() < 0.15:
                    pages[f"https://{random.choice(HOSTS)}/copy{len(pages)}"] = html
    product.configure(_SETTINGS)
    urls = random.sample(list(pages), len(pages))
    for share in (urls[:-12], urls[-12:-2], urls[-2:]):  # so that there are several segments
        product.index({url: pages[url] for url in share})
    return product


def check_counts(product, seed, searches, queries, modes):
    """Follows random links from random searches, and compares every count on the way with the total of its link.

    Returns how many counts were compared, and how many of the searches collapsed pages.
    """
    random, compared, collapsing = Random(seed), 0, 0
    for _ in range(searches):
        asked = {
            "q": random.choice(queries),
            "mode": random.choice(modes),
            "private": random.choice([False, False, True, ("under:uni.test/staff",)]),
            **random.choice(
                [{}, {}, {"not_site": "law.uni.test"}, {"not_host": "uni.test"}, {"since": 2020}]
            ),
            **random.choice([{}, {}, {"prefer_language": "de"}, {"fold": 0}, {"sort": "level"}]),
            # It may leave nothing, which no link does.
            **random.choice([{}, {}, {"host": random.choice(HOSTS), "level": "300"}, {"under": "uni.test"}]),
        }
        for _ in range(random.randint(1, 3)):
            results = product.search(**asked, facets=1)
            links = [(name, *each) for name, counts in results.facets.items() for each in counts.items()]
            for name, value, count in links:
                assert product.search(**asked | {name: value}, per_page=1).total == count, (
                    asked,
                    name,
                    value,
                )
            totals = results.without | {"collection": results.total_in_all or 0}
            for name, count in totals.items():
                rest = {key: value for key, value in asked.items() if key != name}
                assert product.search(**rest, per_page=1).total == count, (asked, name)
            compared += len(links)
            collapsing += bool(results.folded and results.translations)
            asked |= {name: value for name, value, _ in random.sample(links, min(1, len(links)))}
    return compared, collapsing
