# Sourced by setup.sh. `find_python` sets `python` to an interpreter that can make .venv, or fails.

# The pins have wheels for these, which scripts/check-wheels checks. On a later one, pip may have to compile.
PYTHON_VERSIONS="3.14 3.13 3.12 3.11"

# Prints the version of a Python that is new enough. Debian ships `ensurepip`, which `venv` needs, in a package apart.
usable_version() {
  "$1" -c 'import ensurepip, sys; sys.exit(1) if sys.version_info < (3, 11) else print("%d.%d" % sys.version_info[:2])' \
    2>/dev/null </dev/null
}

has_wheels() {
  local version
  version=$(usable_version "$1") && [[ " $PYTHON_VERSIONS " == *" $version "* ]]
}

# Prints the first Python on the PATH that passes the test named in $1.
python_on_the_path() {
  local name candidate
  for name in python3 $(printf 'python%s ' $PYTHON_VERSIONS) python; do
    while IFS= read -r candidate; do
      "$1" "$candidate" >/dev/null && echo "$candidate" && return
    done < <(type -aP "$name")
  done
  return 1
}

python_from_uv() {
  command -v uv >/dev/null || return
  local wanted=">=${PYTHON_VERSIONS##* },<=${PYTHON_VERSIONS%% *}.99"
  export UV_PYTHON_PREFERENCE=only-managed UV_PYTHON_INSTALL_BIN=0
  uv python find --system "$wanted" 2>/dev/null || { uv python install "$wanted" >&2 && uv python find --system "$wanted"; }
}

find_python() {
  local needed="Python 3.11 or later, with its module venv"
  if [ -n "${PYTHON:-}" ]; then
    python=$PYTHON
    command -v "$python" >/dev/null || fail "PYTHON names $python, which was not found" "name another, or unset it"
    usable_version "$python" >/dev/null || fail "PYTHON names $python, which is not $needed" "name another, or unset it"
  elif [ -z "${found_python:-}" ]; then
    local with_uv="install uv"
    ! command -v uv >/dev/null || with_uv="correct what uv says above"
    found_python=$(python_on_the_path has_wheels || python_from_uv || python_on_the_path usable_version) ||
      fail "benchpin needs $needed, and found none on the PATH or through uv" \
        "install one (on Debian and Ubuntu with python3-venv), or $with_uv, or name one in PYTHON"
    python=$found_python
  fi
}
