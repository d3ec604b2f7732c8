"""The command that shows and builds the web directory."""

import click

from indexer.cli.auditing import log_and_exec
from indexer.cli.data_folder import open_store
from indexer.cli.options import refuse_options
from indexer.config.home import Home
from indexer.processes.commands import crawl_command


@click.group(invoke_without_command=True)
@click.pass_context
def directory(context: click.Context) -> None:
    """Show or build the web directory. A CATEGORY is written like 'Science > Physics'."""
    if context.invoked_subcommand is None:
        from indexer.config.directory import load_directory, path_of

        lines = []
        for trail in list(load_directory(Home.locate()).trails())[1:]:
            lines.append(path_of(trail))
            lines += [f"  {entry.url}  {entry.title}".rstrip() for entry in trail[-1].sites]
        click.echo("\n".join(lines) or "The directory is empty. `scavo directory add CATEGORY` begins it.")


def _parent_and_name(path: str) -> tuple[str, str]:
    from indexer.config.directory import SEPARATOR, names_in

    *parents, name = names_in(path)
    return SEPARATOR.join(parents), name


@directory.command()
@click.argument("category")
@click.argument("url", required=False)
@click.option("--depth", metavar="N", type=click.IntRange(0), help="Follow at most N links from URL.")
def add(category: str, url: str | None, depth: int | None) -> None:
    """Add a category; or list URL in one, and crawl it if it is new or has --depth."""
    from indexer.admin.directory import add_category, list_site

    if url is None:
        refuse_options(("depth",), "needs the URL to crawl")
        add_category(Home.locate(), *_parent_and_name(category))
    elif list_site(open_store(), category, url) or depth is not None:
        log_and_exec(crawl_command("site", {"start": url, "depth": depth}))


@directory.command()
@click.argument("category")
@click.argument("url")
@click.option("--title", help="What the entry is called.")
@click.option("--description", help="The text below its title.")
@click.option("--keywords", help="Further words that find it.")
def edit(category: str, url: str, **texts: str | None) -> None:
    """Change what the directory says about a site."""
    from indexer.admin.directory import edit_site

    edit_site(Home.locate(), category, url, **texts)


@directory.command()
@click.argument("category")
@click.argument("new")
def move(category: str, new: str) -> None:
    """Give a category a NEW path."""
    from indexer.admin.directory import move_category

    move_category(Home.locate(), category, *_parent_and_name(new))


@directory.command()
@click.argument("category")
@click.argument("url", required=False)
def remove(category: str, url: str | None) -> None:
    """Remove an empty category, or take URL out of one. Its pages stay searchable."""
    from indexer.admin.directory import remove_category, unlist_site

    if url is None:
        remove_category(Home.locate(), category)
    else:
        unlist_site(Home.locate(), category, url)
