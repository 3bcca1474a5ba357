"""Contenders in processes of their own, timed in turn on the same inputs."""

from __future__ import annotations

import contextlib
import json
import os
import resource
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[2]
PEERS = ROOT / ".peers"

_SILENT = {
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGSMITH_TRACING": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "TQDM_DISABLE": "1",
}
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True, slots=True)
class Contender:
    name: str  # of a function in ours.py or peers.py, as "module.function"
    process: subprocess.Popen[str]

    def ask(self, **request: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            raise SystemExit(f"{self.name} failed. Its error is above.")
        return dict(json.loads(reply))


class Arena(contextlib.ExitStack):
    def __init__(self, scratch: Path, threads: int, repeats: int) -> None:
        super().__init__()
        self.scratch, self._threads, self._repeats = scratch, threads, repeats
        # On one thread, CPU time is the time on an idle machine, whatever else is running.
        self.clock = "cpu" if threads == 1 else "wall"

    def start(self, name: str, **options: Any) -> Contender:
        """Start a contender. It is given `options` with its first input."""
        python, variables = sys.executable, _SILENT | dict.fromkeys(_THREADS, str(self._threads))
        if name.startswith("peers."):  # they are given the folders of our models
            python, variables["HF_HUB_OFFLINE"] = str(PEERS / "bin" / "python"), "1"
        if options.get("onnx"):
            variables["PYTHONPATH"] = str(PEERS / "onnx")
        process = subprocess.Popen(
            [python, "-m", "eval.bench.worker", name, json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            env=os.environ | variables,
        )
        return Contender(name, self.enter_context(process))

    def usage_of(self, command: Sequence[str | Path]) -> resource.struct_rusage:
        variables = os.environ | dict.fromkeys(_THREADS, str(self._threads))
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, cwd=self.scratch, env=variables
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"{command[0]} failed. Its error is above.")
        return usage

    def race(
        self, contenders: Mapping[str, Contender], warm_up: Sequence[Any], inputs: Sequence[Any]
    ) -> dict[str, dict[str, Any]]:
        """Give each input to every contender in turn, so that a change of load hits all alike."""
        for contender in contenders.values():
            for given in warm_up:
                contender.ask(input=given)
        seconds = {name: np.zeros((self._repeats, len(inputs))) for name in contenders}
        outputs = dict.fromkeys(contenders, 0)
        for repeat, number in np.ndindex(self._repeats, len(inputs)):
            for name, contender in contenders.items():
                reply = contender.ask(input=inputs[number])
                seconds[name][repeat, number] = reply[self.clock]
                outputs[name] += reply["outputs"]
        return {
            name: {
                "median_s": _rounded(np.median(times)),
                "p95_s": _rounded(np.percentile(times, 95)),
                "median_s_by_repeat": list(map(_rounded, np.median(times, axis=1))),
                "mean_outputs": _rounded(outputs[name] / times.size),
                "versions": contenders[name].ask()["versions"],
            }
            for name, times in seconds.items()
        }


def ratio(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """One contender's time over the other's."""
    by_repeat = np.divide(one["median_s_by_repeat"], other["median_s_by_repeat"])
    return {
        "median": round(one["median_s"] / other["median_s"], 2),
        "by_repeat": by_repeat.round(2).tolist(),
    }


def _rounded(value: Any) -> float:
    return float(f"{value:.4g}")
