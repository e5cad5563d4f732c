#!/usr/bin/env bash
# Usage: install-packages.sh GROUP...   The groups are build, test, python, clang, fuzz, bench, cross, docs, speech and browser.
# Installs what is missing on Debian and Ubuntu. Elsewhere it names the packages and fails.
set -euo pipefail
missing=()

need_command() { command -v "$1" >/dev/null || missing+=("$2"); }

# Looks where CMake would, so that a library which came from elsewhere than apt counts.
need_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:/usr:/usr/local:/opt/homebrew"
  for prefix in "${prefixes[@]}"; do
    if [ -e "$prefix/include/$1" ]; then return; fi
  done
  missing+=("$2")
}

has_apt() { command -v apt-get >/dev/null; }

for group in "$@"; do
  case $group in
    build)
      need_command "${CXX:-c++}" g++
      need_command cmake cmake
      need_command ninja ninja-build
      if has_apt; then need_command ccache ccache; fi # optional, so never a reason to stop elsewhere
      need_header boost/hana.hpp libboost-dev
      need_header range/v3/all.hpp librange-v3-dev
      need_header flatbuffers/flatbuffers.h libflatbuffers-dev
      need_header rapidjson/document.h rapidjson-dev
      need_header xxhash.h libxxhash-dev
      need_header CLI/CLI.hpp libcli11-dev
      need_header zlib.h zlib1g-dev
      need_header libdeflate.h libdeflate-dev
      need_header eigen3/Eigen/Core libeigen3-dev
      ;;
    test)
      need_header catch2 catch2
      need_command flatc flatbuffers-compiler
      need_command git git
      ;;
    python)
      "${PYTHON:-python3}" -c 'import ensurepip, venv' 2>/dev/null || missing+=(python3-venv)
      ;;
    clang)
      for tool in clang-16 clang-format-16 clang-tidy-16; do need_command $tool $tool; done
      ;;
    fuzz)
      compgen -G "$(clang-16 -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null || missing+=(libclang-rt-16-dev)
      ;;
    cross)
      need_command x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix
      command -v wine >/dev/null || missing+=(wine wine64)
      need_command aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
      need_command qemu-aarch64 qemu-user
      ;;
    docs)
      need_command doxygen doxygen
      ;;
    speech)
      need_command espeak-ng espeak-ng
      ;;
    browser)
      need_command chromium chromium
      ;;
    bench)
      [ -x /usr/bin/time ] || missing+=(time)
      ;;
    *)
      echo "There is no group of packages called $group" >&2
      exit 2
      ;;
  esac
done
[ ${#missing[@]} -gt 0 ] || exit 0

if ! has_apt; then
  echo "Please install these, under the names that your system gives them: ${missing[*]}" >&2
  exit 1
fi
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
echo "Installing missing packages with apt-get: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
