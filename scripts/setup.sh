# Sourced by the other scripts. It moves to the top of the checkout; `setup FILE` makes .venv from those pins.

case ${BENCHPIN_MIRROR:-} in "" | /* | *://* | "~"*) ;; *) export BENCHPIN_MIRROR=$PWD/$BENCHPIN_MIRROR ;; esac
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export DVC_NO_ANALYTICS=1 HF_HUB_DISABLE_TELEMETRY=1
python=${PYTHON:-python3}

install_pinned() {
  # uv is much quicker, but does not read pip's settings, so pip takes over where it fails.
  { command -v uv >/dev/null && uv pip install --quiet --no-deps --python .venv/bin/python "$@"; } ||
    .venv/bin/python -m pip install --quiet --no-deps --disable-pip-version-check --no-compile "$@"
}

setup() {
  local stamp=".venv/installed-$1"
  local wanted
  wanted="$PWD $(cat "$1" pyproject.toml | cksum)"
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
      echo "error: benchpin needs Python 3.11 or later" >&2
      echo "fix: install one, and name it in PYTHON if it is not python3" >&2
      exit 2
    fi
    echo "Installing $1 into .venv. This happens once." >&2
    # An environment holds its own path, so one that was moved, or never finished, is made anew.
    grep -qsF "$PWD " .venv/installed-* || "$python" -m venv --clear .venv
    install_pinned --requirement "$1" >&2
    install_pinned --no-build-isolation --editable . >&2
    # On every core, which pip does not do. Some packages hold files that are not meant to compile.
    .venv/bin/python -m compileall -qq -j 0 -x '/tests/' .venv/lib pipeline 2>/dev/null || true
    echo "$wanted" >"$stamp"
  fi
  # DVC runs its stages with the PATH that it was given.
  export PATH="$PWD/.venv/bin:$PATH"
}
