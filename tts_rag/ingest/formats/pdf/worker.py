"""PDFium in a process of its own, so that a file that crashes it does not end the build."""

from __future__ import annotations

import atexit
import contextlib
import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import orjson

from tts_rag.errors import InputError
from tts_rag.ingest.draft import Properties
from tts_rag.ingest.formats.pdf import extraction
from tts_rag.ingest.formats.pdf.pages import Line, Page
from tts_rag.ingest.reading import explain

# Not multiprocessing, which would run the user's script again.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_READY = b"ready for PDFs\n"


class _Worker:
    """It starts with the first PDF, and answers each path with a line of JSON."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, path: Path, ocr: bool) -> Any:
        with self._lock:
            try:
                return self._exchange(path, ocr)
            except BaseException:  # a late reply would pass for the next file's
                self.stop()
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _start(self) -> bool:
        """False in a program that embeds Python, or is frozen, and so has none to start."""
        self.stop()
        if not Path(sys.executable or "").name.lower().startswith("python"):
            return False
        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        with contextlib.suppress(OSError):
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            return _READY in (self._process.stdout or ())  # after whatever its start-up prints
        return False

    def _exchange(self, path: Path, ocr: bool) -> Any:
        if not ((self._process and self._process.poll() is None) or self._start()):
            return orjson.loads(_reply(path, ocr))
        request = orjson.dumps([str(path.absolute()), ocr]) + b"\n"
        assert self._process and self._process.stdin and self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        if not (reply := self._process.stdout.readline()).endswith(b"\n"):
            raise ChildProcessError(  # it may have been killed, which is no fault of the file's
                errno.ECHILD,
                f"the PDF reader crashed on it (exit status {self._process.wait()}). "
                "Open it and save it again.",
            )
        return orjson.loads(reply)


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)


def extract(path: Path, ocr: bool) -> tuple[list[Page], Properties]:
    reply = _WORKER.ask(path, ocr)
    if isinstance(reply, str):
        raise InputError(reply)
    pages, properties = reply
    for page in pages:
        page["lines"] = [Line(**line) for line in page["lines"]]
    return [Page(**page) for page in pages], Properties(**properties)


def serve() -> None:
    """Runs in the worker, until its parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    sys.stdout.flush()
    sys.stdout.buffer.write(b"\n" + _READY)
    sys.stdout.buffer.flush()
    for request in sys.stdin.buffer:
        path, ocr = orjson.loads(request)
        sys.stdout.buffer.write(_reply(Path(path), ocr) + b"\n")
        sys.stdout.buffer.flush()


def _reply(path: Path, ocr: bool) -> bytes:
    try:
        return orjson.dumps(extraction.extract(path, ocr))
    except Exception as error:
        return orjson.dumps(explain(error, path))
