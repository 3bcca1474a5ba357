# The endpoint, on the CPU. From the repository's root:
#   docker build -f serve/Dockerfile -t tts-rag .
FROM python:3.11 AS wheel
# This image has gcc, for the kernels.
COPY pyproject.toml hatch_build.py README.md /src/
COPY tts_rag /src/tts_rag
RUN pip wheel --no-deps --wheel-dir /wheel /src

FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# The build of torch on PyPI brings gigabytes of CUDA libraries, which only vLLM needs.
RUN pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
COPY --from=wheel /wheel /wheel
RUN pip install /wheel/*.whl \
    && useradd --create-home --uid 1000 app \
    && install -d -o app -g app /data /home/app/.cache

USER app
WORKDIR /data
# Beyond loopback the server wants a key: pass TTS_RAG_API_KEY.
ENV TTS_RAG_SERVE_HOST=0.0.0.0
EXPOSE 8400
# The first start downloads the models, into /home/app/.cache.
HEALTHCHECK --start-period=10m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8400); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["tts-rag"]
CMD ["serve"]
