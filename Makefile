PYTHON ?= python3
DATA ?= ../shared/data
# faiss-gpu is built for x86-64 only. Elsewhere faiss-cpu stays, unless you name a build.
FAISS_GPU ?= $(if $(filter x86_64,$(shell uname -m)),faiss-gpu)
BIN := .venv/bin
READY := .venv/.installed

# Packages install without bytecode, so with this set every process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-vllm lint gpu weights calibration eval bench

demo: $(READY)  ## Answer a question from the sample corpus
	$(BIN)/tts-rag ask "When did the Orla bridge open?" --docs indexes/sample --explain

test: $(READY)  ## Run the tests; the first run downloads the default models
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

test-vllm: $(READY)  ## Run the pipeline on a real vLLM, as a server and in process
	tests/vllm/run

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

gpu:  ## Set up .venv-gpu, with vLLM and faiss-gpu in the place of faiss-cpu, and test it
	$(PYTHON) -m venv .venv-gpu
	.venv-gpu/bin/pip install --editable '.[dev,vllm]'
ifneq ($(FAISS_GPU),)
	.venv-gpu/bin/pip install --dry-run $(FAISS_GPU)
	.venv-gpu/bin/pip uninstall --yes faiss-cpu $(FAISS_GPU)
	.venv-gpu/bin/pip install $(FAISS_GPU)
endif
	.venv-gpu/bin/pytest -q -m 'vllm or not vllm' tests/index/test_dense.py tests/vllm/test_gpu.py

weights: $(READY)  ## Train the weights that ship in the package again
	$(BIN)/python -m training.reader $(DATA)/xquad $(DATA)/triples/mlqa-dev.jsonl
	$(BIN)/python -m training.forms $(DATA)
	$(BIN)/python -m training.follow_ups
	$(BIN)/tts-rag align $(DATA)/triples/mlqa-dev.jsonl --light --out reports/retriever
	cp reports/retriever/3_Dense/model.safetensors tts_rag/weights/retriever.safetensors
	$(MAKE) calibration

calibration: $(READY)  ## Fit the chances again; the last step of `weights`
	mkdir -p reports
	$(BIN)/python -m training.cross_language $(DATA)/xquad reports/xquad.jsonl
	$(BIN)/tts-rag fit $(DATA)/real/train/*/cases.jsonl reports/xquad.jsonl --out tts_rag/weights/calibration.json

eval: $(READY)  ## Measure the filter and the retriever; reports go to reports/
	$(BIN)/tts-rag eval filtering $(DATA)/real/dev/*/cases.jsonl --out reports/real
	$(BIN)/tts-rag eval filtering $(DATA)/conflicts/*.jsonl --out reports/filtering
	$(BIN)/tts-rag eval attacks $(DATA)/conflicts/rgb-en.jsonl --out reports/attacks
	$(BIN)/tts-rag index eval/drive/files --out indexes/built/drive
	$(BIN)/tts-rag eval filtering eval/drive/questions*.jsonl --index indexes/built/drive --out reports/drive
	$(BIN)/python eval/audit.py $(DATA)
	$(BIN)/python eval/inclination.py $(DATA)

bench: $(READY) .peers/.installed  ## Race the peers; figures go to eval/
	$(BIN)/python -m eval.bench $(DATA)

.peers/.installed: eval/bench/peers.txt eval/bench/peers-onnx.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet -r eval/bench/peers.txt
	.peers/bin/pip install --quiet --no-deps --upgrade --target .peers/onnx -r eval/bench/peers-onnx.txt
	touch $@

# The torch release that the tests and the figures in docs/ ran on.
$(READY): pyproject.toml tts_rag/runtime/kernels.c
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile torch==2.13.0 --editable '.[dev]'
	touch $@
