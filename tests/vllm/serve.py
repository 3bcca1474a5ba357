"""A real vLLM server on the CPU, for tests and measurements.

    .vllm/bin/python tests/vllm/serve.py --model HuggingFaceTB/SmolLM2-360M-Instruct -- COMMAND...

runs COMMAND with the server's URL in TTS_RAG_LLM, and stops the server when it ends.
"""

import argparse
import contextlib
import http.client
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = os.environ.get("VLLM_TEST_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
CONTEXT = 4096
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "TORCHDYNAMO_DISABLE": "1",
}
_PYTHON = Path(__file__).parents[2] / ".vllm" / "bin" / "python"
_START_SECONDS = 600


def cpu_dtype():
    """Without instructions for it, bfloat16 is far slower."""
    return "bfloat16" if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else "float32"


@contextlib.contextmanager
def serving(model=MODEL, port=0, context=CONTEXT, block_size=None):
    """Yield the URL of a healthy server. Port 0 is any free one."""
    with socket.create_server(("127.0.0.1", port)) as free:  # fails if another server has it
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --max-model-len {context} --dtype {cpu_dtype()}"
    options += " --enforce-eager --enable-prompt-tokens-details"
    options += f" --block-size {block_size}" if block_size else ""
    # `vllm serve` crashes in the CPU build.
    command = [_PYTHON, "-m", "vllm.entrypoints.openai.api_server", "--model", model]
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(
            [*command, *options.split()],
            env=ENVIRONMENT | os.environ,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"vLLM did not start:\n{log.read()[-4000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.wait(10)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)  # its workers spin when left behind
            server.wait()


def _is_healthy(port):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--context", type=int, default=CONTEXT)
    parser.add_argument("--block-size", type=int, help="tokens in a block of the prefix cache")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with serving(arguments.model, arguments.port, arguments.context, arguments.block_size) as url:
        variables = {"TTS_RAG_LLM": url, "VLLM_TEST_URL": url}
        return subprocess.run(arguments.command, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
