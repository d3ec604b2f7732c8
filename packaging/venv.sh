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
  local pip=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check)
  grep -v '^lightpanda==' "$project/$1" >"$venv/pins.txt"
  "${pip[@]}" --requirement "$venv/pins.txt"
  "${pip[@]}" --no-deps --editable "$project"
  # Only pip knows whether a wheel fits this system. The pin's marker is a guess.
  "${pip[@]}" --no-deps "$(grep -o '^lightpanda==[^ ]*' "$project/$1")" 2>/dev/null ||
    echo "The browser Lightpanda could not be installed. For sites that need JavaScript, see docs/guides/javascript.md." >&2
  "$venv/bin/python" -m indexer.kernels
  echo "$wanted $project" >"$stamp"
}
