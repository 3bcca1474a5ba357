"""Tables as ingest splits them."""

from tests.ingest.helpers import WORDS, documents
from tts_rag.ingest.passages import split_document

NAMES = [
    start + end
    for start in ("Bram", "Tol", "Wex", "Nor", "Quin", "Hal")
    for end in ("wick", "mere", "stead", "holt", "by")
]
DEPOTS = [
    (name, ("North", "South", "West")[n % 3], 97 if name == "Quinstead" else 11 + n)
    for n, name in enumerate(NAMES)
]


def passages(path, text):
    return [one for document in documents(path, text) for one in split_document(document, WORDS)]


def sheet(folder, header, rows):
    lines = [header, *(",".join(f'"{cell}"' for cell in row) for row in rows)]
    return passages(folder / "table.csv", "\n".join(lines) + "\n")
