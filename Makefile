# A front for CMake. Options go in CMAKE_FLAGS, as in: make CMAKE_FLAGS=-DWEFT_CUDA=OFF
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MPIRUN ?= mpirun
TOOLS ?= $(CURDIR)/build/python-tools

MAKEFLAGS += --no-print-directory

.PHONY: all demo test packages python-tools install site dist lint format clean

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

# These let Open MPI run as root, as in a container, and on a single core.
MPI_ENVIRONMENT = OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
	OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

demo: packages
	$(MAKE) all
	$(MPI_ENVIRONMENT) $(MPIRUN) -n 2 $(BUILD)/weft spmv grid7:100 --compare-modes
	$(MPI_ENVIRONMENT) $(MPIRUN) -n 2 $(BUILD)/weft solve grid7:60

test: packages python-tools
	$(MAKE) all
	PATH="$(TOOLS)/bin:$$PATH" ctest --test-dir $(BUILD) --output-on-failure $(CTEST_FLAGS)

packages:
	@scripts/install-packages

# Without these the Python tests are skipped.
python-tools: packages
	-@scripts/python-tools "$(TOOLS)"

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

site:
	@scripts/python-tools "$(TOOLS)-site" "mkdocs==1.6.*" "mkdocs-material==9.*" "mkdocstrings-python==1.*" ruff
	PATH="$(TOOLS)-site/bin:$$PATH" PYTHONDONTWRITEBYTECODE=1 NO_MKDOCS_2_WARNING=1 \
	    mkdocs build -f scripts/site/mkdocs.yml -d "$(abspath $(BUILD))/site"

# The wheel is built from the source archive, which shows that the archive is whole.
dist: packages
	@scripts/python-tools "$(TOOLS)-dist" build
	CMAKE_ARGS="$(CMAKE_FLAGS)" "$(TOOLS)-dist/bin/python" -m build --outdir $(BUILD)/dist

lint: all python-tools
	PATH="$(TOOLS)/bin:$$PATH" scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cu' '*.cuh' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
