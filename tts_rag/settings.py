"""Settings: from arguments or flags, then `TTS_RAG_*` variables, then a TOML file."""

from __future__ import annotations

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from tts_rag.errors import InputError

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_NLI = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
FILE_VARIABLE = "TTS_RAG_SETTINGS"

Part = Literal["embedded", "llm"]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ApiKey(BaseModel):
    """A key to the endpoint, and the part of the index that it opens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    key: SecretStr
    name: str | None = None  # for the log
    where: dict[str, Any] | None = None
    feedback: bool = False  # it may mark sources as right, wrong or out of date


class Settings(BaseSettings):
    """Every setting. docs/settings.md describes them."""

    model_config = SettingsConfigDict(
        env_prefix="TTS_RAG_", env_ignore_empty=True, env_parse_none_str="none", frozen=True
    )

    # Indexing
    exclude: tuple[str, ...] = ()
    columns: dict[str, str] = Field(default_factory=dict)
    hidden_text: bool = False
    encoding: dict[str, str] | str | None = None  # in a guess's place; a mapping goes by pattern
    index_type: str = "auto"
    index_device: str = "cpu"
    engine: Literal["local", "ray"] = "local"
    ray_address: str | None = None  # None: start a local Ray

    # Retrieval
    encoder: str | None = None  # None: an index's own, and the default for a new index
    device: str = "auto"
    precision: Literal["auto", "full"] = "auto"
    top_k: int = Field(default=8, ge=1, le=100)
    passages_per_source: int = Field(default=3, ge=1, le=50)

    # Evidence
    judge: Part | None = None  # None: the LLM, if there is one
    drafter: Part | None = None  # None: as the judge
    splitter: Literal["llm", "spacy"] = "llm"
    spacy_model: str | None = None
    schedule: Literal["per-source", "leave-one-out"] = "per-source"
    claims_per_draft: int = Field(default=4, ge=1, le=50)
    reader: str | None = None
    nli: str = DEFAULT_NLI
    reranker: str = DEFAULT_RERANKER
    calibration: str | None = None  # None: the file that ships, for the default models

    # Filter
    rule: Literal["default", "ballot", "paper"] = "default"
    trust: dict[str, Weight] = Field(default_factory=dict)
    prefer_newest: bool = False
    superseded: tuple[str, ...] | None = None  # None: folders that look like archives
    track_record: Path | None = None  # None: nothing is learnt or stored

    # LLM
    llm: str | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_timeout: float = Field(default=120, gt=0)
    llm_restart_wait: float = Field(default=10, ge=0, allow_inf_nan=False)
    llm_concurrency: int = Field(default=16, ge=1)  # if not given, fewer for small servers
    llm_context: int | None = Field(default=None, ge=256)
    llm_max_tokens: int = Field(default=400, ge=16)
    llm_temperature: float | None = Field(default=0, ge=0, allow_inf_nan=False)
    llm_extra_body: dict[str, Any] = Field(default_factory=dict)
    vllm_gpu_memory: float = Field(default=0.85, gt=0, le=1)
    vllm_options: dict[str, Any] = Field(default_factory=dict)

    # Endpoint
    api_key: SecretStr | None = None
    api_keys: tuple[ApiKey, ...] = ()
    serve_host: str = Field(default="127.0.0.1", min_length=1)
    serve_port: int = Field(default=8400, ge=0, le=65535)
    serve_without_key: bool = False
    serve_allowed_hosts: tuple[str, ...] = ()
    serve_allowed_origins: tuple[str, ...] = ()
    serve_max_body: int = Field(default=8 << 20, ge=1024)  # bytes
    serve_max_sources: int = Field(default=100, ge=1, le=200)
    serve_max_connections: int = Field(default=512, ge=1)
    serve_workers: int | None = Field(default=None, ge=1)  # None: by what does the work
    serve_queue: int = Field(default=64, ge=0)
    serve_timeout: float = Field(default=300, gt=0, allow_inf_nan=False)
    serve_grace: float = Field(default=20, ge=0, allow_inf_nan=False)
    serve_log_text: bool = False
    serve_learn_from_requests: bool = False  # their own sources enter the track record

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(" ".join(map(_explain, error.errors()))) from None
        except SettingsError as error:
            raise InputError(f"A TTS_RAG_ variable is not JSON ({error}). Correct it.") from None

    @classmethod
    def load(cls, file: str | os.PathLike[str] | None = None, **overrides: Any) -> Settings:
        """Read `file`, or the one in TTS_RAG_SETTINGS. An override of None is not given."""
        file = file or os.environ.get(FILE_VARIABLE)
        stored = _read_toml(Path(file)) if file else {}
        _refuse_mistyped_variables()
        cls()  # a malformed variable is reported as such
        variables = EnvSettingsSource(cls)()
        given = {name: value for name, value in overrides.items() if value is not None}
        return cls(**{**stored, **variables, **given})


def without_llm(settings: Settings) -> Settings:
    return settings.model_copy(update=dict.fromkeys(("llm", "judge", "drafter")))


def _refuse_mistyped_variables() -> None:
    """Only near misses: container platforms set variables of their own with a service's name."""
    known = [f"TTS_RAG_{name.upper()}" for name in Settings.model_fields]
    for name in os.environ.keys() - known:
        if name.startswith("TTS_RAG_SERVICE_"):  # Kubernetes; a near miss of TTS_RAG_SERVE_
            continue
        if nearest := difflib.get_close_matches(name, known, n=1, cutoff=0.92):
            raise InputError(f"There is no setting {name}. Did you mean {nearest[0]}?")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return tomllib.loads(content.decode("utf-16" if wide else "utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct the file.") from None


def _explain(problem: Any) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"The setting {name} is wrong: {problem['msg']}."
    if name.startswith("api_keys."):
        return f"There is no setting {name}. A key has {', '.join(ApiKey.model_fields)}."
    nearest = difflib.get_close_matches(name, Settings.model_fields, n=1)
    fix = f"Did you mean {nearest[0]}?" if nearest else "Remove it."
    return f"There is no setting {name}. {fix}"
