"""`scavo report`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.listing import show
from indexer.cli.options import json_option, limit_option

_KINDS = ("broken", "failures", "traps", "shells")


@click.command("report")
@click.argument("kind", type=click.Choice(_KINDS), required=False)
@click.option("--under", metavar="URL", help="Only this site or branch.")
@limit_option(1000)
@json_option
def command(kind: str | None, under: str | None, limit: int, as_json: bool) -> None:
    """List broken links, failures, traps and empty JavaScript shells."""
    from indexer.admin import reports

    asked = open_store(), under, limit
    kinds = [kind] if kind else _KINDS
    broken = reports.broken_links(*asked) if "broken" in kinds else []
    failures = reports.failures(*asked) if "failures" in kinds else []
    traps = reports.traps(*asked) if "traps" in kinds else []
    shells = reports.shells(*asked) if "shells" in kinds else []
    lines = ["Broken links"] * bool(broken)
    for link in broken:
        lines += [f"  {link.url}  {link.reason}", *(f"    on {source}" for source in link.sources)]
        lines += [f"    and {link.source_count - len(link.sources):,} more"] * (
            link.source_count > len(link.sources)
        )
    lines += ["Failures"] * bool(failures) + [f"  {each.url}  {each.reason}" for each in failures]
    lines += ["Traps"] * bool(traps) + [
        f"  {trap.pattern}  {trap.reason}, at {trap.example}" for trap in traps
    ]
    lines += ["Empty JavaScript shells"] * bool(shells) + [f"  {each.url}" for each in shells]
    found = dict(zip(_KINDS, (broken, failures, traps, shells), strict=True))
    show((found[kind] if kind else found) if as_json else lines, as_json, lines, "Nothing to report.")
