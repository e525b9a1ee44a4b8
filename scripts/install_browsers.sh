#!/bin/sh
# Runs `browserfetch install` with the Python in $PYTHON, or else with this checkout's.
# Usage: [PYTHON=path/to/python] scripts/install_browsers.sh [--system]
set -eu
exec >&2 # Stdout belongs to whatever command follows this one.

python=${PYTHON:-$(dirname "$0")/../.venv/bin/python}
if ! "$python" -c 'import playwright, browserfetch' 2>/dev/null; then
  echo "$python is not a Python with browserfetch installed. Install it first" \
    "(python3 -m venv .venv && .venv/bin/pip install .), or set PYTHON."
  exit 1
fi
exec "$python" -m browserfetch install "$@"
