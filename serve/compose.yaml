# The endpoint, with vLLM on one NVIDIA GPU beside it. In this folder:
#   export TTS_RAG_API_KEY=$(openssl rand -hex 24) DOCS=/path/to/documents
#   docker compose up --build --detach
#   docker compose run --rm index        updates the index; the endpoint follows
name: tts-rag

services:
  index:
    build: &build
      context: ..
      dockerfile: serve/Dockerfile
    # A source's id starts with the folder's name: handbook/policies/leave.md
    command: [index, /docs/handbook, --out, /data/index, --settings, /etc/tts-rag.toml]
    volumes:
      - ${DOCS:-../indexes/sample}:/docs/handbook:ro
      - ./settings.toml:/etc/tts-rag.toml:ro
      - index:/data
      - models:/home/app/.cache

  tts-rag:
    build: *build
    command:
      [serve, --index, /data/index, --llm, "http://vllm:8000/v1", --settings, /etc/tts-rag.toml]
    environment:
      TTS_RAG_API_KEY: ${TTS_RAG_API_KEY:?Set it to the key that clients will send}
    ports:
      # To serve other machines, put a proxy with TLS in front, and name it in settings.toml.
      - 127.0.0.1:8400:8400
    volumes:
      - ./settings.toml:/etc/tts-rag.toml:ro
      - index:/data:ro
      - models:/home/app/.cache
    depends_on:
      index:
        condition: service_completed_successfully
      vllm:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s # longer than serve_grace

  # It publishes no port: only the endpoint reaches it.
  vllm:
    image: vllm/vllm-openai:${VLLM_TAG:-v0.35.0}
    command: ["${MODEL:-Qwen/Qwen3-8B}", --max-model-len, "16384"]
    environment:
      VLLM_NO_USAGE_STATS: "1"
      DO_NOT_TRACK: "1"
    shm_size: 4gb
    volumes:
      - llm:/root/.cache
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30m
    restart: unless-stopped

volumes:
  index:
  llm:
  models:
