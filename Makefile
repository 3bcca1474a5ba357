PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-vllm lint weights eval

demo: $(READY)  ## Answer a question from the sample corpus
	$(BIN)/tts-rag ask "When did the Orla bridge open?" --docs indexes/sample --explain

test: $(READY)  ## Run the tests; the first run downloads the default models
	$(BIN)/pytest -q

test-vllm: $(READY)  ## Run the pipeline on a real vLLM, as a server and in process
	tests/vllm/run

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

weights: $(READY)  ## Train the weights that ship in the package again
	$(BIN)/python -m tts_rag.evidence.reading.training $(DATA)/xquad $(DATA)/triples/mlqa-dev.jsonl
	$(BIN)/python -m tts_rag.evidence.reading.yes_no $(DATA)/xquad $(DATA)/triples/mlqa-dev.jsonl
	$(BIN)/tts-rag align $(DATA)/triples/mlqa-dev.jsonl --light --out reports/retriever
	cp reports/retriever/3_Dense/model.safetensors tts_rag/weights/retriever.safetensors

eval: $(READY)  ## Measure the filter and the retriever; reports go to reports/
	$(BIN)/tts-rag eval filtering $(DATA)/conflicts/*.jsonl --out reports/filtering
	$(BIN)/tts-rag eval attacks $(DATA)/conflicts/rgb-en.jsonl --out reports/attacks
	$(BIN)/python eval/inclination.py $(DATA)

# The torch release that the tests and the figures in docs/ ran on.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	touch $@
