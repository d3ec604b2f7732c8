# Sourced by ./run and ./check: `install FILE` makes .venv hold what a requirements file pins.

find_python() {
  for python in python3 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  echo "Scavo needs Python 3.11 or later, and none is on the PATH." >&2
  return 1
}

install() {
  local venv=$project/.venv python wanted
  local stamp=$venv/installed-${1//\//-}
  wanted=$(cat "$project/$1" "$project/pyproject.toml" | cksum)
  [[ -f $stamp && $(<"$stamp") == "$wanted $project" ]] && return
  echo "Installing into $venv ..." >&2
  python=$(find_python)
  "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$project/$1"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --editable "$project"
  echo "$wanted $project" >"$stamp"
}
