#!/usr/bin/env bash
# Makes a manylinux wheel in build-wheel/dist, on Debian. It carries the licences of what is compiled in.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=build-wheel

rm -rf $folder/plain $folder/dist
mkdir -p $folder/licenses
for package in $(dpkg-query --search /usr/include/boost/hana.hpp | cut -d: -f1) librange-v3-dev libflatbuffers-dev \
  rapidjson-dev libxxhash-dev libcli11-dev libeigen3-dev libdeflate-dev; do
  cp "/usr/share/doc/$package/copyright" "$folder/licenses/$package.txt"
done

"${PYTHON:-python3}" -m venv $folder/venv
export PATH=$PWD/$folder/venv/bin:$PATH
pip install --quiet --disable-pip-version-check auditwheel patchelf
pip wheel --quiet --disable-pip-version-check --wheel-dir $folder/plain . \
  --config-settings="wheel.license-files=LICENSE;NOTICE;$folder/licenses/*.txt"
auditwheel repair --wheel-dir $folder/dist $folder/plain/*.whl
auditwheel show $folder/dist/*.whl
