"""The command `align`."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from tts_rag.cli.common import JsonFlag, SettingsFile, err, out, plain, print_json
from tts_rag.cli.indexing import EncoderOption
from tts_rag.settings import Settings

_MEASURES = {
    "found_first": "English question finds the translation first",
    "complete_at_10": "Both passages in the top 10",
    "inclination": "Inclination (lower is better)",
}


def _option(text: str) -> Any:
    return typer.Option(help=text, show_default=False)


def align(
    triples: Annotated[
        Path, typer.Argument(help="JSONL rows of query_en, passage_en and passage_target.")
    ],
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="The new model's folder.")],
    encoder: EncoderOption = None,
    light: Annotated[
        bool, typer.Option("--light", help="Train one linear layer only: minutes on a CPU.")
    ] = False,
    jsd_weight: Annotated[float, typer.Option(help="Pulls a passage to its translation.")] = 1.0,
    nce_weight: Annotated[float, typer.Option(help="Pulls a translation to its question.")] = 1.0,
    pool_weight: Annotated[
        float, typer.Option(help="Ranks both passages in a mixed pool. 0 is the paper's objective.")
    ] = 1.0,
    temperature: Annotated[float, typer.Option(help="Of both InfoNCE terms.")] = 0.05,
    whiten: Annotated[
        bool, typer.Option(help="Light mode: first shrink what differs between translations.")
    ] = True,
    freeze_embeddings: Annotated[
        bool, typer.Option(help="Full mode: leave the word vectors alone, to save memory.")
    ] = False,
    epochs: Annotated[int | None, _option("Default: 1; light 3.")] = None,
    batch_size: Annotated[int | None, _option("Default: 32; light 128.")] = None,
    learning_rate: Annotated[float | None, _option("Default: 2e-5; light 2e-4.")] = None,
    validation_share: Annotated[float, typer.Option(help="Passages held out.")] = 0.1,
    seed: Annotated[int, typer.Option(help="For the split, the batches and dropout.")] = 0,
    cache: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Light mode: keep vectors for other runs.")
    ] = None,
    as_json: JsonFlag = False,
    settings: SettingsFile = None,
) -> None:
    """Train an encoder to rank passages alike in every language. Run it again to resume."""
    from tts_rag.encoding import align as alignment
    from tts_rag.encoding.recipe import FULL, LIGHT, Objective

    given: dict[str, Any] = {
        "objective": Objective(jsd_weight, nce_weight, pool_weight, temperature),
        "whiten": whiten and light,
        "freeze_embeddings": freeze_embeddings and not light,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "validation_share": validation_share,
        "seed": seed,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    recipe = dataclasses.replace(LIGHT if light else FULL, **changes)
    chosen = Settings.load(settings, encoder=encoder)
    record = alignment.align(triples, folder, recipe, chosen, cache)
    result = record["result"]
    if result["after"]["complete_at_10"] < result["before"]["complete_at_10"]:
        err().print(plain("Retrieval got worse. Try more rows or a lower learning rate.", "yellow"))
    if as_json:
        print_json(record)
        return
    table = Table(f"{result['validation_rows']} held-out rows", "Before", "After", box=box.SIMPLE)
    for name, label in _MEASURES.items():
        table.add_row(label, f"{result['before'][name]:.1%}", f"{result['after'][name]:.1%}")
    out().print(table)
    trained = f"Trained on {result['training_rows']} rows in {result['steps']} steps."
    usage = f"Use it with: tts-rag index PATH --out DIR --encoder {folder}"
    out().print(plain(f"{trained}\n{usage}"), soft_wrap=True)
