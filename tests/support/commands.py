"""Runs `scavo` in this process, which saves starting Python for each of many small commands."""

from click.testing import CliRunner

from indexer.cli import scavo as program


def run(scavo, *arguments, status=0):
    """Returns all that it printed."""
    ran = CliRunner().invoke(
        program, list(map(str, arguments)), env={"SCAVO_HOME": str(scavo.home.path)}, catch_exceptions=False
    )
    assert ran.exit_code == status, ran.output
    return ran.output
