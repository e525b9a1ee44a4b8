#!/bin/sh
# Installs what is missing of: a Chromium, CJK and emoji fonts, and certutil.
# Usage: [PYTHON=path/to/python] scripts/install_browsers.sh [--system]
# --system takes the system's package without trying Playwright's download.
set -eu
exec >&2 # Stdout belongs to whatever command follows this one.

python=${PYTHON:-$(dirname "$0")/../.venv/bin/python}
updated=

say() { printf 'install_browsers: %s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# Finds the browser as browserfetch does, and runs it, which fails if a library is missing.
browser_works() {
  "$python" - 2>/dev/null <<'END'
import os
import subprocess

from playwright.sync_api import sync_playwright

from browserfetch.browser.find import find_chromium

with sync_playwright() as playwright:
    own = playwright.chromium.executable_path
found = find_chromium(os.environ.get("BROWSERFETCH_CHROMIUM"), own)
subprocess.run([found, "--version"], check=True, capture_output=True, timeout=60)
END
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif has sudo && { [ -t 2 ] || sudo -n true 2>/dev/null; }; then
    sudo "$@"
  else
    say "This needs root, and sudo is not available: $*"
    return 1
  fi
}

refresh() {
  if [ "$manager" = apt-get ] && [ -z "$updated" ]; then
    updated=yes
    as_root apt-get update -qq || true # One broken source need not stop the rest.
  fi
}

install_packages() {
  say "Installing $*"
  refresh
  case $manager in
    apt-get)
      as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=120 "$@" >/dev/null
      ;;
    dnf) as_root dnf install -q -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    brew) brew install --cask "$@" ;;
  esac
}

from_playwright() {
  say "Trying Playwright's download of the headless shell"
  # Playwright tries several times, so a network that drops packets must not get long for each.
  if ! output=$(PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT=${PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT:-5000} \
    "$python" -m playwright install chromium-headless-shell 2>&1); then
    say "That failed ($(printf '%s\n' "$output" | grep -m 1 Error || echo 'no reason given'))"
    return 1
  fi
  browser_works && return
  say "Installing the libraries that it needs"
  as_root "$(command -v "$python")" -m playwright install-deps chromium-headless-shell || true
  browser_works
}

from_system() {
  refresh
  case $manager in
    '') return 1 ;;
    brew) package=google-chrome ;;
    *) package=chromium ;;
  esac
  if [ "$manager" = apt-get ] && apt-cache show chromium-headless-shell >/dev/null 2>&1; then
    package=chromium-headless-shell
  fi
  install_packages "$package" && browser_works
}

# Playwright's own Node.js needs libatomic, which minimal systems lack. Fails if all was well.
repair_driver() {
  if "$python" -m playwright --version >/dev/null 2>&1; then return 1; fi
  case $manager in
    apt-get) install_packages libatomic1 || true ;;
    dnf) install_packages libatomic || true ;;
  esac
  "$python" -m playwright --version >/dev/null || fail "Playwright cannot start, for the reason above."
}

has_font() { [ -n "$(fc-list "$1" 2>/dev/null)" ]; }

# Without these only screenshots and ca_bundle suffer, so a failure is a warning.
install_extras() {
  case $manager in
    apt-get) set -- fonts-liberation fonts-noto-cjk fonts-noto-color-emoji libnss3-tools ;;
    dnf) set -- liberation-fonts google-noto-sans-cjk-fonts google-noto-color-emoji-fonts nss-tools ;;
    pacman) set -- ttf-liberation noto-fonts-cjk noto-fonts-emoji nss ;;
    *) set -- 'Liberation fonts,' 'CJK fonts,' 'emoji fonts,' certutil ;;
  esac
  missing=
  has fc-list || missing=fontconfig
  has_font 'Liberation Sans' || has_font Arial || missing="$missing $1"
  has_font :lang=zh-cn || missing="$missing $2"
  has_font :color=true:charset=1f600 || missing="$missing $3"
  has certutil || missing="$missing $4"
  missing=${missing# }
  [ -n "$missing" ] || return 0
  # shellcheck disable=SC2086 # One word for each package.
  if [ -z "$manager" ] || ! install_packages $missing; then
    say "Going on without $missing. Screenshots need the fonts, and ca_bundle needs certutil."
  fi
}

case $* in
  '' | --system) ;;
  *) say "Usage: [PYTHON=path/to/python] $0 [--system]"; exit 2 ;;
esac

"$python" -c 'import playwright, browserfetch' 2>/dev/null ||
  fail "$python is not a Python with browserfetch installed. Install it first" \
    "(python3 -m venv .venv && .venv/bin/pip install .), or set PYTHON."

system=$(uname -s)
manager=
if [ "$system" = Darwin ]; then candidates=brew; else candidates='pacman dnf apt-get'; fi
for each in $candidates; do
  if has "$each"; then manager=$each; fi
done

if ! browser_works && ! { repair_driver && browser_works; }; then
  [ -z "${BROWSERFETCH_CHROMIUM:-}" ] ||
    fail "BROWSERFETCH_CHROMIUM names no browser that runs. Correct it or unset it."
  { [ "$*" != --system ] && from_playwright; } || from_system ||
    fail "No browser could be installed. Install Chromium, Chrome or Edge yourself," \
      "and set BROWSERFETCH_CHROMIUM if it is not on the PATH. Static pages work without one."
fi

[ "$system" != Linux ] || install_extras
