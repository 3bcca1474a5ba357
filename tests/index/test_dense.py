import re
import tomllib
from pathlib import Path
from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from tts_rag import Index, InputError, Settings, Source
from tts_rag.encoding.encoder import unit
from tts_rag.index import dense, dense_types
from tts_rag.index.dense import DenseIndex
from tts_rag.index.dense_types import write_dense

COUNT = 20_000
NUMBERS = np.arange(COUNT)


@pytest.fixture(scope="module")
def vectors():
    """Twenty topics, each in one run of numbers, and all leaning one way as some encoders' do."""
    draw = np.random.default_rng(0)
    topics = draw.normal(size=(20, 48))[NUMBERS // 1000]
    return unit(topics + draw.normal(size=(COUNT, 48)) + 1)


@pytest.fixture(scope="module", params=["flat", "ivfpq", "hnsw"])
def generation(request, vectors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("é")
    write_dense(folder, request.param, np.split(vectors, 8), 48)
    return folder


def recall(index, vectors, allowed=None):
    shares = []
    for query in unit(vectors[:400:10] + vectors[1:400:10]):
        numbers, cosines = index.nearest(query, 64, allowed)
        exact = np.where(True if allowed is None else allowed, vectors @ query, -2)
        assert len(set(numbers)) == min(64, (exact > -2).sum())
        assert cosines == pytest.approx(exact[numbers], abs=2e-3)
        shares.append(np.isin(numbers[:10], np.argsort(-exact)[:10]).mean())
    return np.mean(shares)


@pytest.mark.parametrize(
    "allowed",
    [None, NUMBERS % 3 == 0, NUMBERS >= 17_000, NUMBERS >= COUNT - 5],
    ids=["all", "a third", "only far topics", "five"],
)
def test_every_type_filters_before_the_top_k(generation, vectors, allowed, monkeypatch):
    monkeypatch.setattr(dense, "_FEWEST_PROBED", 1)  # as in a large index, most lists are not
    assert recall(DenseIndex.load(generation), vectors, allowed) >= 0.95


def test_every_type_can_return_everything(generation, vectors):
    numbers, _ = DenseIndex.load(generation).nearest(vectors[0], COUNT, None)
    assert sorted(numbers) == NUMBERS.tolist()


def sources(count):
    return [Source(f"p{n}", f"Pump {n} has valve {n % 7}.", language="en") for n in range(count)]


@pytest.mark.parametrize(("kind", "minimum"), [("IVF-PQ", "2,000"), ("hnsw", "100")])
def test_too_few_passages_fall_back_to_flat(work, kind, minimum):
    index = Index.build(sources(20), settings=Settings(index_type=kind))
    assert index.report.index_type == "flat" and minimum in index.report.warnings[0]
    assert index.search("pump 13", 1)[0].source_id == "p13"


def test_the_type_follows_the_size_unless_it_is_set(work, out, monkeypatch):
    monkeypatch.setattr(dense_types, "_MOST_FOR_FLAT", 2_100)
    index = Index.build(sources(2_099), out)
    assert index.report.index_type == "flat"
    assert index.add(Source("last", "The last one.")).index_type == "ivfpq"
    assert index.search("pump 1313", 1)[0].source_id == "p1313"
    assert index.search("pump 1313", 1, {"path": "la*"})[0].source_id == "last"

    assert Index.build([], out, settings=Settings(index_type="hnsw")).report.embedded == 0
    assert Index.open(out).delete("last").index_type == "hnsw"
    assert Index.build([], out, settings=Settings(index_type="auto")).report.index_type == "flat"


@pytest.mark.parametrize("setting", ["index_type", "index_device"])
def test_a_wrong_setting_is_refused_before_anything_is_written(out, setting):
    with pytest.raises(InputError, match=f"no {setting} 'quick'"):
        Index.build(sources(1), out, settings=Settings(**{setting: "quick"}))
    assert not out.exists()


def test_a_gpu_asked_for_with_faiss_cpu(work, out, monkeypatch):
    monkeypatch.delattr(faiss, "StandardGpuResources", raising=False)
    Index.build(sources(1), out, settings=Settings(index_device="cpu"))
    work.clear()
    for attempt in (
        Index.open,
        lambda out, settings: Index.build(sources(2), out, settings=settings),
    ):
        with pytest.raises(InputError, match=r"faiss-cpu is installed.*make gpu"):
            attempt(out, settings=Settings(index_device="cuda"))
    assert not work.embedded


def test_no_install_brings_two_builds_of_faiss():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    listed = str([project["dependencies"], project["optional-dependencies"]])
    assert re.findall(r"faiss[\w-]*", listed) == ["faiss-cpu"]


@pytest.fixture(params=["simulated", "real"])
def gpu(request, monkeypatch):
    """The simulated GPU is a CPU index with the limits that FAISS documents for a real one."""
    if request.param == "real":
        if not faiss.get_num_gpus():
            pytest.skip("needs a GPU and faiss-gpu")
        return

    def limited(resources, width, options):
        index = faiss.IndexFlatIP(width)

        def search(queries, k):
            assert k <= 2048
            return index.search(queries, k)

        return SimpleNamespace(add=index.add, search=search)

    for name, value in {
        "get_num_gpus": lambda: 1,
        "StandardGpuResources": lambda: SimpleNamespace(setTempMemory=int),
        "GpuIndexFlatConfig": SimpleNamespace,
        "GpuIndexFlatIP": limited,
    }.items():
        monkeypatch.setattr(faiss, name, value, raising=False)


def test_a_gpu_leaves_filters_and_a_large_k_to_the_cpu(gpu, generation, vectors, monkeypatch):
    index = DenseIndex.load(generation, gpu=0)
    assert len(set(index.nearest(vectors[0], 3000, None)[0])) == 3000
    assert recall(index, vectors, NUMBERS % 3 == 0) >= 0.95
    monkeypatch.delattr(DenseIndex, "_search")  # the CPU has no part in the rest
    assert recall(index, vectors) >= 0.98


def test_an_index_built_for_a_gpu_opens_on_a_cpu(gpu, work, out):
    built = Index.build(sources(200), out, settings=Settings(index_device="cuda"))
    for index in (built, Index.open(out)):
        assert index.search("pump 13", 1)[0].source_id == "p13"
    with pytest.raises(InputError, match="FAISS sees"):
        Index.open(out, settings=Settings(index_device="cuda:99"))
