name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: make wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-linux
          path: build-wheel/dist/*.whl

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install boost range-v3 flatbuffers rapidjson xxhash cli11 libdeflate eigen ninja
      - run: make demo

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: gcc:p cmake:p ninja:p boost:p range-v3:p flatbuffers:p rapidjson:p xxhash:p cli11:p libdeflate:p eigen3:p
      - run: cmake -S . -B build -G Ninja && cmake --build build --target lowering_command
      - run: for format in tflite circle tosa pte; do build/lowering convert samples/cnn.pt2 -o "build/cnn.$format"; done
