#!/usr/bin/env bash
# Usage: make-venv.sh FOLDER REQUIREMENTS. Makes a virtual environment, or brings one up to date.
set -euo pipefail
venv=$1
requirements=$2

echo "Installing $requirements into $venv"
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check uv

# uv is many times quicker than pip, but does not read pip's settings.
index=${PIP_INDEX_URL:-$("$venv/bin/pip" config get global.index-url 2>/dev/null || true)}
[ -z "$index" ] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
export UV_NATIVE_TLS=1 UV_HTTP_TIMEOUT=600
install() { "$venv/bin/uv" pip install --quiet --python "$venv" "$@"; }

# PyTorch's default wheels for Linux bring gigabytes of CUDA libraries, which nothing here uses.
cpu_wheels=$(sed -nE 's/^(torch|torchvision)==.*/&+cpu/p' "$requirements")
if [ -n "$cpu_wheels" ] && ! install -r - <<<"$cpu_wheels" 2>/dev/null; then
  echo "The package index has no CPU-only PyTorch, so this takes the default wheels (about 6 GB)"
fi
install -r "$requirements"
touch "$venv/installed"
