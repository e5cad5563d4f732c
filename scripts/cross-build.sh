#!/usr/bin/env bash
# Usage: cross-build.sh windows|aarch64. Builds the command into build-windows or build-aarch64, on Debian.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=build-$1

case $1 in
  windows) system=(Windows AMD64 x86_64-w64-mingw32-g++-posix) ;;
  aarch64) system=(Linux aarch64 aarch64-linux-gnu-g++) ;;
  *) echo "There is no cross build called $1" >&2 && exit 2 ;;
esac

# The dependencies are headers, which serve any system. The rest of /usr/include does not.
mkdir -p "$folder/root/include"
for library in boost range meta concepts std flatbuffers rapidjson xxhash.h CLI eigen3; do
  ln -sfn "/usr/include/$library" "$folder/root/include/$library"
done

# Without optimizing, the names of the templates overflow a Windows object file.
cmake -S . -B "$folder" -G Ninja --log-level=ERROR -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -Wno-psabi" \
  -DCMAKE_SYSTEM_NAME="${system[0]}" -DCMAKE_SYSTEM_PROCESSOR="${system[1]}" -DCMAKE_CXX_COMPILER="${system[2]}" \
  -DCMAKE_FIND_ROOT_PATH="$PWD/$folder/root" -DCMAKE_PREFIX_PATH=/ -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY
cmake --build "$folder" --parallel "${JOBS:-2}" --target lowering_command
