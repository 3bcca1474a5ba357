"""Claims split from a draft by spaCy: its sentences, and with a trained pipeline its clauses."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tts_rag.backends.llm.prose import prose_spans, stand_alone, without_bullets
from tts_rag.errors import ModelError
from tts_rag.loading import loaded_once
from tts_rag.parts import Question, Statement
from tts_rag.text.languages import detect_language

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

_SEMICOLONS = (";", "；", "؛")
_SHORTEST_CLAUSE = 3  # tokens
# Dependency labels of the English, Universal Dependencies and German pipelines.
_SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass", "sb")
_CONJUNCTS = ("conj", "cj")
_CONJUNCTIONS = ("cc", "cd")
_AUXILIARIES = ("aux", "auxpass", "aux:pass")
# "A or B" claims neither, and no parse tells "or" from "and".
_OR = ("or", "nor", "oder", "ou", "o", "of", "eller", "или", "або", "lub", "albo", "或", "或者")

_parsing = threading.Lock()  # pipelines are shared, and their vocabularies grow as they read


def split_claims(question: Question, draft: str, model: str | None) -> list[Statement]:
    """`model` names a trained pipeline. The claims have no value, subject or quote."""
    language = detect_language(draft, [question.language])
    trained = _trained(model) if model else None
    nlp = trained if trained and trained.lang in (language, "xx") else _blank(language)
    draft = without_bullets(draft)
    # spaCy's own sentencizer misses "。" and Thai, and splits "1.5" in Chinese.
    sentences = [draft[start:end] for start, end in prose_spans(draft, language)]
    with _parsing:
        clauses = [clause for doc in nlp.pipe(sentences) for clause in _clauses(doc)]
    texts = [text for text in dict.fromkeys(clauses) if any(map(str.isalnum, text))]
    if len(texts) == 1:
        return [Statement(stand_alone(question, texts[0]), language)]
    return [Statement(stand_alone(question, text, longest=2), language) for text in texts]


def _clauses(doc: Doc) -> Iterator[str]:
    start, lead = 0, ""
    for joint, verb in _joints(doc):
        if min(joint.i - start, len(doc) - joint.i - 1) < (1 if verb else _SHORTEST_CLAUSE):
            continue
        yield lead + doc[start : joint.i].text.rstrip(", ") + "."
        start, lead = joint.i + 1, _shared_lead(verb) if verb else ""
    yield lead + doc[start:].text


def _joints(doc: Doc) -> Iterator[tuple[Token, Token | None]]:
    """Semicolons, and conjunctions between main verbs, each with the verb that follows it."""
    verbs = [token for token in doc if _is_coordinated_main_verb(token)]
    depth = 0
    for token in doc:
        depth += (token.is_bracket and token.is_left_punct) - (
            token.is_bracket and token.is_right_punct
        )
        if token.text in _SEMICOLONS and depth <= 0:
            yield token, None
        elif token.dep_ in _CONJUNCTIONS and token.lower_ not in _OR:
            for verb in verbs:
                first = verb.left_edge
                # "designed and built it" shares its object, so it stays whole.
                if token.i in (first.i, first.i - 1) and doc[token.i - 1] != _previous(verb):
                    yield token, verb


def _is_coordinated_main_verb(token: Token) -> bool:
    if token.dep_ not in _CONJUNCTS or token.pos_ not in ("VERB", "AUX"):
        return False
    return all(above.dep_ in ("ROOT", *_CONJUNCTS, *_CONJUNCTIONS) for above in token.ancestors)


def _previous(verb: Token) -> Token:
    return verb.head.head if verb.head.dep_ in _CONJUNCTIONS else verb.head


def _shared_lead(verb: Token) -> str:
    """The subject that a clause borrows from an earlier one, with a participle's auxiliary."""
    if any(child.dep_ in _SUBJECTS for child in verb.children):
        return ""
    for above in verb.ancestors:
        for subject in (child for child in above.children if child.dep_ in _SUBJECTS):
            words = [verb.doc[subject.left_edge.i : subject.right_edge.i + 1].text]
            unaided = not any(child.dep_ in _AUXILIARIES for child in verb.children)
            if unaided and verb.tag_ == above.tag_:
                words += [c.text for c in above.lefts if c.dep_ in (*_AUXILIARIES, "neg")]
            return " ".join(words) + " "
    return ""


@loaded_once
def _blank(language: str) -> Language:
    import spacy

    try:
        return spacy.blank(language)
    except ImportError:  # an unknown language, or a tokenizer that needs another package
        return spacy.blank("xx")


@loaded_once
def _trained(name: str) -> Language:
    import spacy

    try:
        return spacy.load(name)
    except (OSError, ImportError, ValueError) as error:
        raise ModelError(
            f"Cannot load the spaCy pipeline {name!r}. "
            f"Run `python -m spacy download {name}`, or unset spacy_model."
        ) from error
