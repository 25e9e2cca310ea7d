# Sourced by the other scripts. It moves to the top of the checkout; `setup FILE [FOLDER]` makes .venv, or that
# folder, from those pins.

case ${BENCHPIN_MIRROR:-} in "" | /* | *://* | "~"*) ;; *) export BENCHPIN_MIRROR=$PWD/$BENCHPIN_MIRROR ;; esac
case ${PYTHON:-} in /* | "~"*) ;; */*) PYTHON=$PWD/$PYTHON ;; esac
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export DVC_NO_ANALYTICS=1 HF_HUB_DISABLE_TELEMETRY=1
. scripts/find_python.sh

fail() {
  printf 'error: %s\nfix: %s\n' "$1" "$2" >&2
  exit 2
}

install_pinned() {
  # uv is much quicker, but does not read pip's settings, so pip takes over where it fails.
  { command -v uv >/dev/null && uv pip install --quiet --no-deps --python "$venv/bin/python" "$@"; } ||
    "$venv/bin/python" -m pip install --quiet --no-deps --disable-pip-version-check --no-compile "$@" ||
    fail_to_install
}

fail_to_install() {
  local fix="correct what pip says above, and run this again"
  case " ${all_proxy:-} ${ALL_PROXY:-} ${https_proxy:-} ${HTTPS_PROXY:-}" in
    *" socks"[45]*://*) fix="pip cannot use a SOCKS proxy; install uv, which can, or name an HTTP proxy in https_proxy" ;;
  esac
  fail "the packages could not be installed" "$fix"
}

setup() {
  local venv=${2:-.venv}
  local stamp="$venv/installed-$1"
  local wanted
  wanted="$PWD $(cat "$1" pyproject.toml | cksum)"
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || [ ! -x "$venv/bin/python" ]; then
    # An environment holds its own path and its Python's, so one that was moved, or never finished, is made anew.
    if ! grep -qsF "$PWD " "$venv"/installed-* || [ ! -x "$venv/bin/python" ]; then
      find_python
      "$python" -m venv --clear "$venv"
    fi
    echo "Installing $1 into $venv. This happens once." >&2
    install_pinned --requirement "$1" >&2
    install_pinned --no-build-isolation --editable . >&2
    # On every core, which pip does not do. Some packages hold files that are not meant to compile.
    "$venv/bin/python" -m compileall -qq -j 0 -x '/tests/' "$venv/lib" pipeline 2>/dev/null || true
    echo "$wanted" >"$stamp"
  fi
  # DVC runs its stages with the PATH that it was given.
  export PATH="$PWD/$venv/bin:$PATH"
}
