"""Reading and embedding on Ray Data. Workers write nothing, so Ray may repeat any task."""

from __future__ import annotations

import functools
import itertools
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import orjson

from tts_rag.encoding.encoder import Encoder, Vectors
from tts_rag.errors import ModelError
from tts_rag.index.preparing import prepare_file
from tts_rag.index.ray_session import ray_session, require_ray
from tts_rag.index.ray_tasks import Embedder, EncoderChoice, Reader, file_size, unpack
from tts_rag.ingest.documents import File
from tts_rag.ingest.options import ReadOptions
from tts_rag.settings import Settings

_log = logging.getLogger(__name__)

_FILES_A_TASK = 64
_BYTES_A_TASK = 8_000_000
_TASKS_A_CPU = 4
_WINDOW = 256  # batches of texts that are handed to Ray at a time
_RETRIES = 5  # Ray Data's own default is to retry without end
_WORKER_MEMORY = 2_000_000_000  # each holds an encoder, so many cores may not all be used


class RayEngine:
    """Ray is started when there is first something to do."""

    def __init__(self, settings: Settings, encoder: Encoder) -> None:
        require_ray()
        self._settings, self._encoder = settings, encoder
        self._options = ReadOptions.of(settings)
        self._choice = EncoderChoice.of(encoder, settings)
        self._stack = ExitStack()

    def read(self, files: Sequence[File]) -> Iterator[tuple[File, Iterable[bytes]]]:
        """Yield each file once, in any order, with its entries."""
        tasks = [{"files": orjson.dumps(group)} for group in self._groups(files)]
        reader = Reader(self._choice, self._options)
        spools: dict[int, IO[bytes]] = {}  # a big file's entries come in parts, among others'
        unseen = 0
        with ExitStack() as open_spools:
            for row in self._run(tasks, reader.read, **self._on_cpus):
                number = int(row["number"])
                if not row["seen"]:
                    unseen += 1
                    yield files[number], prepare_file(files[number], self._options, self._encoder)
                    continue
                if number not in spools:
                    spool = tempfile.SpooledTemporaryFile(_BYTES_A_TASK)  # noqa: SIM115
                    spools[number] = open_spools.enter_context(spool)
                spools[number].write(row["entries"])
                if row["last"]:
                    with spools.pop(number) as finished:
                        yield files[number], unpack(finished)
        if unseen:
            _log.warning(
                "Ray's workers did not find %d files, so this machine read them. "
                "Mount the files at the same path on every node.",
                unseen,
            )

    def embed(self, batches: Iterable[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        """Yield each batch with its vectors, in any order."""
        remaining = iter(batches)
        while window := list(itertools.islice(remaining, _WINDOW)):
            tasks = [{"number": n, "texts": orjson.dumps(texts)} for n, texts in enumerate(window)]
            for row in self._embed(tasks):
                texts = window[row["number"]]
                yield texts, np.frombuffer(row["vectors"], np.float32).reshape(len(texts), -1)

    def close(self) -> None:
        self._stack.close()

    @functools.cached_property
    def _resources(self) -> dict[str, float]:
        import ray

        self._stack.enter_context(ray_session(self._settings.ray_address))
        resources = dict(ray.cluster_resources())
        if self._settings.device == "cuda" and not resources.get("GPU"):
            raise ModelError(
                "The device is set to 'cuda', but no node of the Ray cluster has a GPU. "
                "Add one that has, or set device to 'cpu'."
            )
        return resources

    @property
    def _on_cpus(self) -> dict[str, Any]:
        """Tasks, not actors: Ray keeps their processes, which load the encoder once for all."""
        import ray

        self._resources  # noqa: B018 (starts Ray)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        most = max((node.get("memory", 0) for node in nodes if node.get("CPU")), default=0)
        return {"num_cpus": 1, "memory": min(_WORKER_MEMORY, most), "max_retries": _RETRIES}

    def _embed(self, tasks: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        from ray.data import ActorPoolStrategy

        gpus = int(self._resources.get("GPU", 0))
        if not gpus or not self._settings.device.startswith(("auto", "cuda")):
            return self._run(tasks, Embedder(self._choice).embed, **self._on_cpus)
        # Ray gives a GPU task a new process each time, which would load the encoder again.
        return self._run(
            tasks,
            Embedder,
            fn_constructor_args=(self._choice, "cuda"),
            compute=ActorPoolStrategy(min_size=1, max_size=gpus),
            num_gpus=1,
            max_restarts=_RETRIES,
            max_task_retries=_RETRIES,
        )

    def _groups(self, files: Sequence[File]) -> Iterator[list[tuple[int, str, str, int]]]:
        share = len(files) / (max(self._resources.get("CPU", 1), 1) * _TASKS_A_CPU)
        group: list[tuple[int, str, str, int]] = []
        for number, file in enumerate(files):
            group.append((number, str(file.path), file.name, file_size(file.path)))
            heavy = sum(size for *_, size in group) >= _BYTES_A_TASK
            if heavy or len(group) >= min(share, _FILES_A_TASK) or number + 1 == len(files):
                yield group
                group = []

    def _run(
        self, tasks: list[dict[str, Any]], work: Callable[..., Any], **placement: Any
    ) -> Iterator[dict[str, Any]]:
        import ray.data

        dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
        dataset.context.enable_progress_bars = False
        dataset.context.print_on_execution_start = False
        dataset.context.target_max_block_size = _BYTES_A_TASK
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        with warnings.catch_warnings():  # nothing else bounds the retries, up to Ray 2.63
            warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
            results = dataset.map_batches(work, batch_size=1, **placement)
        try:
            yield from results.iter_rows()
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().partition("\n")[0]
            raise ModelError(
                f"A Ray worker failed ({cause}). Every node needs this release of tts-rag, the "
                "encoder and 2 GB of memory a worker. Run the build again to resume it."
            ) from error
