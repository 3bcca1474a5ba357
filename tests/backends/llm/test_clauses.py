import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from tests.llm.helpers import QUESTION
from tts_rag.backends.llm.clauses import split_claims
from tts_rag.errors import ModelError
from tts_rag.parts import Question

# Sentences as en_core_web_sm 3.8 parses them (word/tag/part of speech/relation/head), with their
# claims. pip cannot install that pipeline, so its parses are replayed.
PARSES = {
    "The/DT/DET/det/1 bridge/NN/NOUN/nsubj/2 opened/VBD/VERB/ROOT/2 in/IN/ADP/prep/2 "
    "1932/CD/NUM/pobj/3 and/CC/CCONJ/cc/2 carries/VBZ/VERB/conj/2 six/CD/NUM/nummod/8 "
    "lanes/NNS/NOUN/dobj/6": ["The bridge opened in 1932.", "The bridge carries six lanes"],
    "The/DT/DET/det/1 bridge/NN/NOUN/nsubjpass/3 was/VBD/AUX/auxpass/3 designed/VBN/VERB/ROOT/3 "
    "by/IN/ADP/agent/3 Ames/NNP/PROPN/pobj/4 and/CC/CCONJ/cc/3 built/VBN/VERB/conj/3 "
    "by/IN/ADP/agent/7 Dorman/NNP/PROPN/pobj/8": [
        "The bridge was designed by Ames.",
        "The bridge was built by Dorman",
    ],
    "Ames/NNP/PROPN/nsubj/1 designed/VBN/VERB/ROOT/1 and/CC/CCONJ/cc/1 built/VBD/VERB/conj/1 "
    "the/DT/DET/det/5 bridge/NN/NOUN/dobj/3": ["Ames designed and built the bridge"],
    "Ames/NNP/PROPN/nsubj/1 said/VBD/VERB/ROOT/1 that/IN/SCONJ/mark/5 the/DT/DET/det/4 "
    "bridge/NN/NOUN/nsubj/5 was/VBD/AUX/ccomp/1 red/JJ/ADJ/acomp/5 and/CC/CCONJ/cc/5 "
    "was/VBD/AUX/conj/5 long/JJ/ADJ/acomp/8": ["Ames said that the bridge was red and was long"],
    "The/DT/DET/det/1 bridge/NN/NOUN/nsubjpass/4 was/VBD/AUX/auxpass/4 not/RB/PART/neg/4 "
    "built/VBN/VERB/ROOT/4 by/IN/ADP/agent/4 Ames/NNP/PROPN/pobj/5 or/CC/CCONJ/cc/4 "
    "painted/VBN/VERB/conj/4 by/IN/ADP/agent/8 Ruiz/NNP/PROPN/pobj/9": [
        "The bridge was not built by Ames or painted by Ruiz"
    ],
}


def text_of(parse):
    return " ".join(token.partition("/")[0] for token in parse.split())


@Language.component("replayed_parser")
def replayed_parser(doc):
    [parse] = [parse for parse in PARSES if text_of(parse) == doc.text]
    words, tags, pos, deps, heads = zip(*(token.split("/") for token in parse.split()), strict=True)
    spaces = [bool(token.whitespace_) for token in doc]
    heads = [int(head) for head in heads]
    return Doc(doc.vocab, words, spaces, tags=tags, pos=pos, deps=deps, heads=heads)


@pytest.fixture(scope="module")
def parsing_pipeline(tmp_path_factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("replayed_parser")
    nlp.to_disk(folder := tmp_path_factory.mktemp("spacy"))
    return str(folder)


def split(draft, question=QUESTION, spacy_model=None):
    claims = split_claims(question, draft, spacy_model)
    assert all(claim.value is None for claim in claims)
    return [claim.text for claim in claims]


@pytest.mark.parametrize(
    ("language", "gap", "sentences"),
    [
        ("zh", "", ["桥长1.5公里。", "它建于1990年。"]),
        ("ja", "", ["橋の長さは1.5キロです。", "1990年に建てられました。"]),
        ("hi", " ", ["पुल 1.5 किलोमीटर लंबा है।", "यह 1990 में बना था।"]),
        ("th", " ", ["สะพานยาว 1.5 กิโลเมตร", "สะพานสร้างขึ้นในปี 1990"]),
        ("en", " ", ["The bridge is 1.5 km long.", "Dr. Ames built it in 1990."]),
    ],
)
def test_two_sentences_are_two_claims(language, gap, sentences):
    assert split(gap.join(sentences), Question("?", language)) == sentences


@pytest.mark.parametrize("fragment", ["1932", "In March 1932.", "Yes."])
def test_a_fragment_gets_its_question(fragment):
    assert split(fragment) == [f"{QUESTION.text} {fragment}"]


def test_semicolons_and_list_items_part_claims():
    assert split("- The bridge is red (new; since May); it opened in 1932.\n- It is long.") == [
        "The bridge is red (new; since May).",
        "it opened in 1932.",
        "It is long.",
    ]


@pytest.mark.parametrize("parse", PARSES, ids=text_of)
def test_a_parser_parts_main_clauses_and_repeats_their_subject(parsing_pipeline, parse):
    assert split(text_of(parse), spacy_model=parsing_pipeline) == PARSES[parse]


def test_a_missing_pipeline_says_how_to_get_it():
    with pytest.raises(ModelError, match="spacy download en_missing"):
        split("The bridge is red.", spacy_model="en_missing")
