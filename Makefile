# Each target first builds .venv from the exact pins. That takes Python 3.11+ and nothing else.
PYTHON ?= python3
CORES ?= 8
PY := .venv/bin/python
READY := .venv/ready
SNAKEMAKE := $(PY) -m snakemake --cores $(CORES) --logger sgmlvq
FROM := $(if $(MIRROR),mirror="$(MIRROR)")

.PHONY: run reproduce sensitivity reference test lint config graph pins

# The paper's experiment on WDBC and WINE. It needs no network.
run: $(READY)
	$(SNAKEMAKE)

# The same on all four data sets. MIRROR=DIR takes the downloads from a folder.
reproduce: $(READY)
	$(SNAKEMAKE) --config datasets="[wdbc,wine,pnet,pima]" $(FROM)

# The same under the scenarios in workflow/sensitivity.yaml, on WDBC, WINE and P-NET.
sensitivity: $(READY)
	$(SNAKEMAKE) --configfile workflow/sensitivity.yaml $(if $(FROM),--config $(FROM))

# The committed results: both protocols on the three data sets that can be had.
reference: sensitivity
	$(SNAKEMAKE) --config datasets="[wdbc,wine,pnet]" $(FROM) protocol=nested
	cp results/table1.csv results/table1.md results/table1.tex results/reference/
	cp results/sensitivity.csv results/sensitivity.png results/reference/
	cp results/nested/overview.csv results/reference/nested.csv
	for name in wdbc wine pnet; do \
	    cp results/figures/$$name/figure1.png results/reference/figure1-$$name.png && \
	    cp results/nested/$$name/figures/size.png results/reference/nested-$$name.png || exit 1; \
	done

test: $(READY)
	$(PY) -m pytest -n auto --dist loadfile --quick $(TEST_FLAGS)

lint: $(READY)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/snakefmt --check Snakefile workflow/rules
	$(PY) -m snakemake --lint --configfile workflow/sensitivity.yaml
	$(PY) -m snakemake --lint --config protocol=nested

# After a change to the settings in src/sgmlvq/options.py or settings.py.
config: $(READY)
	$(PY) -m sgmlvq.cli.reference

# After a change to the rules. This one needs Graphviz. It leaves out the stamps, which every rule
# has, and each arrow that others imply.
graph: $(READY)
	for protocol in paper nested; do \
	    $(PY) -m snakemake --rulegraph --config protocol=$$protocol datasets="[pima]" \
	    | gvpr -c 'N[label=="stamp"]{delete($$G, $$)}' | tred \
	    | dot -Tsvg -Grankdir=LR > docs/rules-$$protocol.svg || exit 1; \
	done

# After a change to the dependencies in pyproject.toml. This one needs uv. These files pin what CI
# installs with pip, so that no new release there can fail it.
PIN := uv pip compile --python-version 3.11 --no-header --no-annotate --quiet
pins:
	$(PIN) pyproject.toml --extra dev --universal -o requirements.txt
	$(PIN) pyproject.toml .ci/pins/tests.in --extra formats -o .ci/pins/formats.txt
	$(PIN) pyproject.toml .ci/pins/tests.in --extra formats --resolution lowest-direct -o .ci/pins/oldest.txt
	printf 'hatchling\neditables' | $(PIN) - --no-deps -o .ci/pins/build.txt

# Without bytecode, which PYTHONDONTWRITEBYTECODE withholds, each job starts three times slower.
$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sgmlvq needs Python 3.11+: name one with make PYTHON=python3.12")'
	test -x $(PY) || $(PYTHON) -m venv .venv
	$(PY) -m pip install --quiet --no-deps -r requirements.txt -e .
	$(PY) -m compileall -q src workflow/scripts/job.py
	touch $@
