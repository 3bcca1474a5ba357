"""One contender, which times each line of input. It also runs in the peers' environment."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no reply
    module_name, function = sys.argv[1].split(".")
    module = importlib.import_module(f"eval.bench.{module_name}")
    run = getattr(module, function)(**json.loads(sys.argv[2]))
    for request in map(json.loads, sys.stdin):
        if "input" in request:
            if hasattr(module, "forget"):
                module.forget()
            cpu, wall = time.process_time(), time.perf_counter()
            outputs = run(request["input"])
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            reply = {"cpu": cpu, "wall": wall, "outputs": outputs}
        else:
            reply = {"versions": module.versions()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
