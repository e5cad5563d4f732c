# Each target first installs what it lacks. `make help` lists them.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Set LOWERING to test or measure a command that is already built.
LOWERING ?= build/lowering
PYTHON ?= python3
export LOWERING PYTHON
export PYTHONPATH := $(CURDIR)/tests:$(CURDIR)/tests/conformance

# Usage: $(call build,FOLDER,CMAKE OPTIONS,NINJA TARGET)
define build
	@test -f $1/build.ninja || cmake -S . -B $1 -G Ninja --log-level=WARNING $2 \
	  $$(command -v ccache >/dev/null && echo -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
	@cmake --build $1 --parallel $(JOBS) --target $3
endef

TESTS = -DLOWERING_BUILD_TESTS=ON -DLOWERING_BUILD_TOOLS=OFF -DCMAKE_BUILD_TYPE=Test
WHOLE = $(TESTS) -DLOWERING_BUILD_TOOLS=ON
WHOLE_TARGETS = lowering_command convert_in_cpp lowering_tests lowering_examples
NEWEST = $(CURDIR)/build-newest/env
VULKAN = $(CURDIR)/build-vulkan
ON_VULKAN = VK_ICD_FILENAMES=$(VULKAN)/share/vulkan/icd.d/lvp_icd.x86_64.json LD_LIBRARY_PATH=$(VULKAN)/loader XDG_RUNTIME_DIR=$(VULKAN)
PIP_INTO = .venv-torch/bin/pip install --quiet --disable-pip-version-check --no-deps --target
OLDER_LITERT = $(addprefix build-litert/,1.0.1 1.2.0 1.4.0 2.1.2)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS = -DLOWERING_BUILD_FUZZERS=ON -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_BUILD_TYPE=Test
FUZZ_COVERAGE = -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS) --test-dir
CONFORMANCE = .venv-torch/bin/python tests/conformance/run.py --jobs $(JOBS)
SEARCH = OMP_NUM_THREADS=1 TORCH_CPP_LOG_LEVEL=ERROR .venv-torch/bin/python tests/search/run.py
ZOO_SAMPLE = $(addprefix transformers.,bert llama t5 vit wav2vec2 mamba siglip mixtral) timm.convnext timm.swin_transformer torchvision.mobilenetv3
CXX_FILES = $(shell find include src tools tests benchmarks $(wildcard examples) -name '*.[ch]pp')

.PHONY: all help demo test test-cpp test-runtime test-sanitized test-clang test-single-header test-consumers
.PHONY: test-cross test-workflow wheel reference test-pipelines bench-pipelines test-devices test-half test-qualcomm test-walks test-language test-threads test-edits test-newest test-corruption fuzzers fuzz search search-quick search-long bench-latency bench-accuracy bench-compile
.PHONY: zoo zoo-sample bench-operators lint lint-quick tidy format bench bench-scaling conformance conformance-quick samples single-header ci check-all clean FORCE

all: $(LOWERING) ## build the command, as build/lowering

help:
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-19s%s\n", $$1, $$2 }'

build/lowering: FORCE | packages-build
	$(call build,build,-DCMAKE_BUILD_TYPE=Release,lowering_command)

demo: $(LOWERING) ## convert a small CNN to each format
	@mkdir -p build
	$(LOWERING) convert samples/cnn.pt2 -o build/cnn.tflite
	$(LOWERING) convert samples/cnn.pt2 -o build/cnn.circle
	$(LOWERING) convert samples/cnn.pt2 -o build/cnn.tosa
	$(LOWERING) convert samples/cnn.pt2 -o build/cnn.pte

test: test-cpp test-runtime search-quick ## run the C++ tests, converted files on the real runtimes, and a short search

test-cpp: | packages-build packages-test
	$(call build,build-test,$(TESTS) -DCMAKE_CXX_FLAGS="-O0 -Werror",lowering_tests lowering_examples)
	$(CTEST) build-test

test-runtime: $(LOWERING) .venv/installed | packages-test
	$(if $(filter build/lowering,$(LOWERING)),@cmake --build build --target convert_in_cpp)
	.venv/bin/pytest -q

test-sanitized: | packages-build packages-test ## run the unit tests under ASan and UBSan
	$(call build,build-sanitized,$(TESTS) -DCMAKE_CXX_FLAGS="-O0 $(SANITIZERS)",lowering_tests)
	$(CTEST) build-sanitized -L unit

test-threads: test-cpp ## read one graph from two threads, under ThreadSanitizer
	$(call build,build-test,,two_threads)
	setarch -R build-test/tests/hosts/two_threads # it cannot run where addresses are very random

test-edits: build/lowering ## move and delete each stock pass, and see that the static check reports what matters
	$(call build,build,,lowering_edits)
	build/tools/lowering_edits

test-clang: .venv/installed | packages-build packages-test packages-clang ## build and test everything with clang
	$(call build,build-clang,$(WHOLE) -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_CXX_FLAGS="-O0 -Werror",$(WHOLE_TARGETS))
	$(CTEST) build-clang
	LOWERING=build-clang/lowering .venv/bin/pytest -q

test-newest: .venv/installed build-newest/env/bin/g++ | packages-build packages-test ## test with conda-forge's compiler and libraries, and LOWERING_PORTABLE
	$(call build,build-newest,$(WHOLE) -DCMAKE_CXX_COMPILER=$(NEWEST)/bin/g++ -DCMAKE_PREFIX_PATH=$(NEWEST) -DCMAKE_CXX_FLAGS="-O0 -Werror -DLOWERING_PORTABLE",$(WHOLE_TARGETS))
	$(CTEST) build-newest
	LOWERING=build-newest/lowering .venv/bin/pytest -q -k "not SIGKILL" # streams have no unnamed files

test-single-header: .venv/installed | packages-build
	.venv/bin/pytest -q tests/consume -k single_header

test-consumers: $(LOWERING) .venv/installed | packages-build packages-test ## install and use the project in every way
	.venv/bin/pytest -q tests/consume

test-language: $(LOWERING) .venv-torch/installed | packages-speech ## run generative models on LiteRT-LM, LiteRT and ExecuTorch
	.venv-torch/bin/pytest -q tests/language $(ARGS)

test-walks: $(LOWERING) .venv-torch/bench-installed | packages-browser ## follow the manual's first walk, and open a page in Chromium
	.venv-torch/bin/pytest -q tests/walks

test-devices: $(LOWERING) .venv-torch/installed build-vulkan/loader $(OLDER_LITERT) build-arm-sdk ## run files on LiteRT's GPU accelerator and older releases, TFLite Micro, Vela and Arm's ML SDK
	$(ON_VULKAN) ARM_ML_SDK=$(CURDIR)/build-arm-sdk .venv-torch/bin/pytest -q tests/devices $(ARGS)

test-half: $(LOWERING) .venv-torch/installed build-vulkan/loader ## run PyTorch's operator samples on the GPU in float16, large and small
	$(ON_VULKAN) .venv-torch/bin/python -W ignore tests/devices/sweep_half.py $(ARGS)

# No other target depends on this one, since whoever runs it accepts a licence.
test-qualcomm: ## run a small suite on Qualcomm's compiler; downloading that binds you to its licence
	@echo "This downloads Qualcomm's onnxruntime-qnn wheel into build-qualcomm. Downloading it binds you to Qualcomm's AI Stack"
	@echo "License (Qualcomm_LICENSE.pdf in the wheel), whatever the wheel's label says. Do not commit or pass on its files."
	@if [ -t 0 ] && [ ! -d build-qualcomm ]; then printf 'Press Enter to go on, or Ctrl-C to stop. '; read -r answer; fi
	@$(MAKE) --no-print-directory $(LOWERING) .venv-torch/installed
	test -d build-qualcomm/qnn || $(PIP_INTO) build-qualcomm/qnn onnxruntime-qnn==2.7.0 onnxruntime==1.32.0 onnx==1.24.0
	test -d build-qualcomm/litert || $(PIP_INTO) build-qualcomm/litert ai-edge-litert==2.2.0 # later plugins need a library that no wheel has
	ORT_DISABLE_TELEMETRY=1 LITERT_WITH_PLUGIN=$(CURDIR)/build-qualcomm/litert PYTHONPATH=$$PYTHONPATH:$(CURDIR)/build-qualcomm/qnn \
	  .venv-torch/bin/pytest -q tests/devices/on_qualcomm.py $(ARGS)

zoo: $(LOWERING) .venv-torch/installed ## convert a tiny instance of each architecture in transformers, timm and torchvision
	OMP_NUM_THREADS=1 .venv-torch/bin/python tests/zoo/run.py --jobs $(JOBS) $(ARGS)

zoo-sample: ARGS = $(ZOO_SAMPLE)
zoo-sample: zoo

test-pipelines: $(LOWERING) .venv-torch/installed ## run the examples that convert Whisper's encoder and a detector whole
	PYTHONPATH=python .venv-torch/bin/python examples/whisper_from_samples.py
	PYTHONPATH=python .venv-torch/bin/python examples/detect_boxes.py

test-cross: $(LOWERING) | packages-build packages-cross ## build for Windows and aarch64, and compare their demo's files with ours
	JOBS=$(JOBS) scripts/cross-build.sh windows
	JOBS=$(JOBS) scripts/cross-build.sh aarch64
	for format in tflite circle tosa pte; do set -e; \
	  $(LOWERING) convert samples/cnn.pt2 -q -o build-aarch64/native.$$format; \
	  WINEPREFIX=$(CURDIR)/build-windows/wine WINEDEBUG=-all \
	    wine build-windows/lowering.exe convert samples/cnn.pt2 -o build-windows/cnn.$$format; \
	  qemu-aarch64 -L /usr/aarch64-linux-gnu build-aarch64/lowering convert samples/cnn.pt2 -o build-aarch64/cnn.$$format; \
	  cmp build-aarch64/native.$$format build-windows/cnn.$$format; \
	  cmp build-aarch64/native.$$format build-aarch64/cnn.$$format; \
	done

test-workflow: build-actionlint/bin/actionlint ## check the workflow file
	$< .github/workflows/ci.yml

wheel: | packages-build packages-python ## make a manylinux wheel in build-wheel/dist
	scripts/make-wheel.sh

reference: | packages-docs ## generate build-reference/html, and check that each public name has its line
	rm -rf build-reference
	doxygen docs/Doxyfile
	$(PYTHON) scripts/check_reference.py build-reference/xml

test-corruption: $(LOWERING) .venv/installed ## try each truncation and one-field corruption of a small archive
	.venv/bin/pytest -q -s tests/fuzz

fuzzers: | packages-build packages-clang packages-fuzz
	$(call build,build-fuzz,$(FUZZERS) -DCMAKE_CXX_FLAGS="-O1 -g1 $(SANITIZERS) $(FUZZ_COVERAGE)",lowering_fuzzers)

fuzz: fuzzers .venv/installed ## run each libFuzzer target for ten minutes
	.venv/bin/python tests/fuzz/run.py --jobs $(JOBS) $(ARGS)

search: $(LOWERING) .venv-torch/installed ## look for programs that convert to a wrong file; ARGS=--help for more
	$(SEARCH) $(ARGS)

search-quick: $(LOWERING) .venv-torch/installed
	$(SEARCH) --count 39

search-long: test-cpp $(LOWERING) .venv-torch/installed
	LOWERING_SEEDS=2000 build-test/tests/lowering_tests "[search]"
	$(SEARCH) --count 1000

lint: lint-quick tidy ## check formatting, types, the direction of includes, and clang-tidy

lint-quick: .venv/installed | packages-clang
	@clang-format-16 --dry-run --Werror $(CXX_FILES)
	.venv/bin/python scripts/check_includes.py
	@! grep -rn 'detail::' tools examples # what they need, a host needs too
	.venv/bin/python scripts/single_header.py --check
	.venv/bin/ruff format --check --quiet
	.venv/bin/ruff check --quiet
	env -u PYTHONPATH .venv/bin/mypy $(wildcard benchmarks examples/*.py python samples scripts)

tidy: .venv/installed | packages-build packages-test packages-clang
	.venv/bin/python scripts/tidy.py --jobs $(JOBS)

format: .venv/installed | packages-clang ## reformat the C++ and the Python
	@clang-format-16 -i $(CXX_FILES)
	.venv/bin/ruff check --quiet --fix-only
	.venv/bin/ruff format --quiet

bench: $(LOWERING) .venv-bench/installed | packages-bench ## time conversions beside cp; ARGS=--help for more
	.venv-bench/bin/python benchmarks/convert.py --command $(LOWERING) $(ARGS)

bench-latency: $(LOWERING) .venv-bench/installed ## time our files and litert-torch's on LiteRT
	.venv-bench/bin/python benchmarks/latency.py --command $(LOWERING) $(ARGS)

bench-accuracy: $(LOWERING) .venv-bench/installed .venv-torch/bench-installed ## quantize pretrained networks, beside ai-edge-quantizer
	.venv-bench/bin/python benchmarks/accuracy.py --command $(LOWERING) $(ARGS)

bench-pipelines: $(LOWERING) .venv-torch/installed ## time a spectrogram and recurrent layers on LiteRT
	.venv-torch/bin/python benchmarks/pipelines.py --command $(LOWERING)

bench-operators: $(LOWERING) .venv-torch/installed ## time each operator on LiteRT beside PyTorch, at a size that ships
	.venv-torch/bin/python benchmarks/operators.py --command $(LOWERING) $(ARGS)

bench-compile: | packages-build packages-test packages-python packages-bench ## time the compiler on hosts of the library; ARGS=--help for more
	$(PYTHON) benchmarks/compile_time.py $(ARGS)

bench-scaling: $(LOWERING) | packages-python packages-bench ## time graphs of 10,000 and 100,000 nodes
	$(PYTHON) benchmarks/scaling.py --command $(LOWERING) $(ARGS)

conformance: $(LOWERING) .venv-torch/installed ## compare with PyTorch on every suite; ARGS=--help for more
	$(CONFORMANCE) $(ARGS)

conformance-quick: $(LOWERING) .venv-torch/installed
	$(CONFORMANCE) --quick
	.venv-torch/bin/pytest -q tests/conformance

samples: .venv-torch/installed ## export samples/ again
	.venv-torch/bin/python -W ignore samples/generate.py $(ARGS)

single-header: ## generate single_include/lowering/all.hpp
	$(PYTHON) scripts/single_header.py

# The longest steps come first, so that two jobs end together.
ci: lint-quick test-runtime test-cpp conformance-quick tidy search-quick test-single-header

SLOW_CHECKS = conformance test-consumers test-cross test-half test-newest test-clang fuzzers test-sanitized test-edits
SLOW_CHECKS += test-corruption wheel test-devices search-long test-language zoo-sample test-threads test-pipelines test-walks
SLOW_CHECKS += test-workflow reference
PACKAGES = build test python clang fuzz bench cross docs speech browser
DONE_BY_CI = $(LOWERING) test-cpp $(addprefix packages-,$(PACKAGES))
TWO_AT_A_TIME = --jobs=2 --keep-going --output-sync=target --no-print-directory

# Two runs of apt cannot overlap, and the slow checks use what `ci` has built and exported.
check-all: ## all that CI checks, and what takes too long for it
	scripts/install-packages.sh $(PACKAGES)
	$(MAKE) $(TWO_AT_A_TIME) ci
	$(MAKE) $(TWO_AT_A_TIME) .venv-torch/bench-installed
	$(MAKE) $(TWO_AT_A_TIME) $(addprefix --assume-old=,$(DONE_BY_CI)) $(SLOW_CHECKS)

clean: ## remove all that was built, exported or installed in this folder
	rm -rf build build-* .venv .venv-*

packages-%: FORCE
	@scripts/install-packages.sh $*

.venv/installed: tests/requirements.txt | packages-python
	@scripts/make-venv.sh .venv $<

.venv-bench/installed: benchmarks/requirements.txt | packages-python
	@scripts/make-venv.sh .venv-bench $<

.venv-torch/bench-installed: benchmarks/photos.txt .venv-torch/installed
	@scripts/make-venv.sh .venv-torch $< && touch $@

.venv-peer-%/installed: benchmarks/peers/%.txt | packages-python
	@scripts/make-venv.sh $(@D) $<

# A software GPU. Only its loader goes on the library path, since its other libraries would shadow the system's.
build-vulkan/loader:
	micromamba create --quiet --yes --prefix $(VULKAN) --override-channels --channel conda-forge mesa-lavapipe libvulkan-loader
	mkdir $@ && ln -s ../lib/libvulkan.so.1 $@

build-litert/%: | .venv-torch/installed
	$(PIP_INTO) $@ ai-edge-litert==$* 'numpy<2'

build-arm-sdk: | .venv-torch/installed
	$(PIP_INTO) $@ $(patsubst %,ai-ml-%==0.11.0,sdk-model-converter sdk-scenario-runner sdk-vgf-library emulation-layer-for-vulkan)

build-actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(CURDIR)/build-actionlint --override-channels --channel conda-forge actionlint

build-newest/env/bin/g++:
	micromamba create --quiet --yes --prefix $(NEWEST) --override-channels --channel conda-forge \
	  gxx libboost-headers range-v3 flatbuffers catch2 rapidjson xxhash cli11 zlib libdeflate eigen

.venv-torch/installed: tests/conformance/requirements.txt tests/requirements.txt | packages-python
	@scripts/make-venv.sh .venv-torch $<
