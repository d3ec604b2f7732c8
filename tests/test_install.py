"""`./run` installs Scavo even where the browser has no wheel."""

import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
# Stands for Python, for its `venv` and for a pip that notes what it has installed.
PYTHON = """#!/bin/bash
[[ $2 == venv ]] && mkdir -p "$3/bin" && cp "$0" "$3/bin/python"
[[ $2 == pip ]] || exit 0
wanted=${*: -1}
[[ -f $wanted ]] && wanted=$(<"$wanted")
[[ $wanted == *lightpanda==* && $HAS_WHEEL == False ]] && exit 1
echo "$wanted" >>installed
"""


@pytest.mark.parametrize("has_wheel", [True, False])
def test_the_browser_is_installed_only_where_it_has_a_wheel(tmp_path, has_wheel):
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).symlink_to(PROJECT / name)
    (tmp_path / "python3").write_text(PYTHON)
    (tmp_path / "python3").chmod(0o755)
    done = subprocess.run(
        [
            "bash",
            "-euc",
            'project=$PWD; source "$0"; install requirements.txt',
            PROJECT / "packaging/venv.sh",
        ],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}:/usr/bin:/bin", "HAS_WHEEL": str(has_wheel)},
        capture_output=True,
        text=True,
        check=True,
    )
    installed = (tmp_path / "installed").read_text()
    assert "scrapy==" in installed
    assert ("lightpanda==" in installed) == has_wheel
    assert ("Lightpanda could not be installed" in done.stderr) != has_wheel
