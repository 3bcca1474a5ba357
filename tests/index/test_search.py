import datetime
from concurrent.futures import ThreadPoolExecutor

import pytest

from tts_rag.encoding.adapter import adapt
from tts_rag.errors import InputError, StorageError
from tts_rag.index import Index
from tts_rag.records import Source

TOWN = [
    Source("en/bridge", "The Orla bridge was opened to traffic in 1932.", date="2024-06-30"),
    Source("de/bridge", "Die Orla-Brücke wurde 1932 für den Verkehr freigegeben.", trust=3),
    Source("zh/bridge", "奥拉大桥于1932年建成通车。", date=datetime.date(2020, 1, 1)),
    Source("en/library", "When did the library open? The library did open late.", origin="blog"),
    Source("en/ferry", "The ferry leaves every hour.", metadata={"tags": ["a", "b"], "n": 2}),
    Source("en/soup", "Simmer the lentil soup for an hour.", metadata={"tags": "b", "ok": True}),
]
SURNAMES = ["Kowalczyk", "Kowalski", "Kowalewski", "Kovalchuk", "Kowal", "Kovalenko"]


@pytest.fixture(scope="module")
def town():
    return Index.build(TOWN)


@pytest.fixture(scope="module")
def parts():
    """More look-alikes than a search has candidates."""
    sources = [Source(f"p{n}", f"Pump XJ-{9000 + n} has a steel housing.") for n in range(90)]
    sources += [Source(f"e{n}", f"Error ERR_{4010 + n} stops the pump.") for n in range(12)]
    sources += [Source(name, f"The fire drill was logged by {name}.") for name in SURNAMES]
    sources += [Source("de", "Die Pumpe XJ-9500 hat ein Gehäuse aus Messing.")]
    sources += [Source("aside", "Bake the plum cake slowly, as Zbigniew does, and serve it warm.")]
    return Index.build(sources)


def nested(where, levels):
    for _ in range(levels):
        where = {"not": where}
    return where


def ids(hits):
    return [hit.source_id for hit in hits]


def test_k_beyond_the_index_and_an_empty_index():
    assert sorted(ids(Index.build(TOWN[:3]).search("bridge", k=10))) == sorted(
        source.id for source in TOWN[:3]
    )
    assert Index.build([]).search("bridge") == []


def test_a_chinese_question_finds_the_english_source(town):
    assert ids(town.search("渡船多久开一班？", 1, {"language": "en"})) == ["en/ferry"]


@pytest.mark.parametrize(
    "question",
    ["When did the Orla bridge open?", "متى افتتح جسر أورلا؟", "Wann öffnete die Brücke?"],
)
def test_translations_outrank_a_page_that_only_shares_words(town, question):
    assert set(ids(town.search(question, 3))) == {"en/bridge", "de/bridge", "zh/bridge"}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("XJ-9041", "p41"),
        ("xj9014", "p14"),
        ("What is the housing of the XJ-9077 made of?", "p77"),
        ("XJ-9063的外壳是什么材料？", "p63"),
        ("Which housing has the pump XJ-9500?", "de"),
        ("What does ERR_4012 mean?", "e2"),
        ("zbigniew", "aside"),
        *[(f"What did {name} log?", name) for name in SURNAMES],
    ],
)
def test_names_numbers_and_codes_are_found_exactly(parts, query, wanted):
    assert ids(parts.search(query, 1)) == [wanted]


def test_a_larger_k_only_lengthens_the_list(parts):
    everything = parts.search("pump housing", 5000)
    assert len(set(ids(everything))) == len(parts)
    assert [hit.score for hit in everything] == sorted((h.score for h in everything), reverse=True)
    assert all(parts.search("pump housing", k) == everything[:k] for k in (1, 10, 70, 100))


def test_dense_search_finds_a_fact_at_the_end_of_3000_words():
    filler = "The committee met again and discussed the agenda at length. " * 300
    long = Source("long", filler + "\n\nThe lighthouse keeper owned a parrot.")
    index = Index.build([long, Source("other", "A canary sang in the harbour office.")])
    ranker = index._generation.ranker
    vector = adapt(
        ranker.encoder.embed_query("Welchen Vogel besaß der Leuchtturmwärter?"), ranker.adapter
    )
    numbers, _ = ranker.dense.nearest(vector, 1, None)
    assert "parrot" in index._generation.catalog.hits(numbers.tolist(), [0])[0].text


def test_a_hit_carries_its_source(town):
    [hit] = town.search("Brücke", where={"id": "de/bridge"})
    assert hit.source == Source("de/bridge", TOWN[1].text, trust=3, language="de")
    assert hit.location == "line 1"


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ({"id": ["en/soup", "nothing"]}, ["en/soup"]),
        ({"id": []}, []),
        ({"path": "de"}, ["de/bridge"]),
        ({"path": "*/bridge", "language": ["zh-Hans", "de"]}, ["de/bridge", "zh/bridge"]),
        ({"path": [*(f"f{n}" for n in range(999)), "de"]}, ["de/bridge"]),
        ({"path": [*"abcdefgh", "e*/soup", "zh/bridge", "en/brid"]}, ["en/soup", "zh/bridge"]),
        ({"id": [*map(str, range(50_000)), "\ud800", "en/soup"]}, ["en/soup"]),
        ({"metadata": {f"field{n}": n for n in range(190)}}, []),
        (nested({"not": {"metadata": {"ok": True}, "path": "*"}}, 5), ["en/soup"]),
        ({"not": nested({"metadata": {"ok": True}}, 6), "id": "en/ferry"}, ["en/ferry"]),
        ({"origin": "blog"}, ["en/library"]),
        ({"date": {"from": "2021", "to": "2024-06"}}, ["en/bridge"]),
        ({"date": "2020"}, ["zh/bridge"]),
        ({"metadata": {"tags": "b"}}, ["en/ferry", "en/soup"]),
        ({"metadata": {"tags": "b", "n": [1, 2]}}, ["en/ferry"]),
        ({"metadata": {"ok": True}}, ["en/soup"]),
        ({"path": "*/bridge", "not": {"date": {"to": "2023"}}}, ["de/bridge", "en/bridge"]),
    ],
)
def test_where(town, where, wanted):
    assert sorted(ids(town.search("Orla bridge", where=where))) == wanted


def test_where_applies_before_the_top_k(parts):
    assert ids(parts.search("Pump XJ-9001", 1, {"id": "aside"})) == ["aside"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": {"team": "x"}}, "no condition 'team'"),
        ({"where": "language = 'de'"}, "a mapping"),
        ({"where": {"origin": {"$in": ["a"]}}}, "a list of strings"),
        ({"where": {"date": {"after": "2020"}}}, "from"),
        ({"where": {"date": "yesterday"}}, "a date such as"),
        ({"where": {"metadata": {"n": {"$gt": 1}}}}, "metadata.n"),
        ({"where": {"metadata": {"n": float("nan")}}}, "finite"),
        ({"where": {"date": {"to": "0000"}}}, "a date such as"),
        ({"where": {"path": "a\0"}}, "a path of"),
        ({"where": {"path": "*a" * 600}}, "a path of"),
        ({"where": {"path": ["a"] * 1001}}, "1000 paths"),
        ({"where": {"all": [{}] * 5000}}, "200 conditions"),
        ({"where": {"all": ["de"]}}, "a mapping"),
        ({"where": nested({"id": "a"}, 5000)}, "8 levels"),
        ({"k": 0}, "1 or more"),
        ({"query": " "}, "empty"),
    ],
)
def test_bad_arguments_are_explained(town, arguments, message):
    with pytest.raises(InputError, match=message):
        town.search(**{"query": "bridge", **arguments})


def test_threads_get_the_same_hits(parts):
    queries = [f"Is pump {n} made of steel?" for n in range(9000, 9032)]
    with ThreadPoolExecutor(16) as pool:
        shared = list(pool.map(lambda query: parts.search(query, where={"path": "p*"}), queries))
    assert shared == [parts.search(query, where={"path": "p*"}) for query in queries]


def test_closing_removes_a_temporary_index():
    with Index.build(TOWN[0]) as index:
        assert index.path.is_dir()
    assert not index.path.exists()
    with pytest.raises(StorageError, match="closed"):
        index.search("bridge")


def test_a_passage_is_found_by_its_title_and_headings():
    rules = "## Flights\nBook economy class.\n## Hotels\nStay under the limit."
    index = Index.build(
        [
            Source("other", rules, title="Visitors"),
            Source("heading", f"# Osaka\nOur office there.\n{rules}"),
            Source("title", rules, title="Lisbon"),
        ]
    )
    [hit] = index.search("hotels Osaka", 1)
    assert (hit.source_id, hit.headings) == ("heading", ("Osaka", "Hotels"))
    assert ids(index.search("hotels Lisbon", 1)) == ["title"]
