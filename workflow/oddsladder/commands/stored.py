"""Opens stored results for the commands that audit them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oddsladder.errors import Refusal, listing
from oddsladder.pipeline.layout import Layout
from oddsladder.pipeline.manifest import FORMAT
from oddsladder.storage.files import read_json, read_table
from oddsladder.tables import COLUMNS


def stored_layout(file: Path, name: str) -> Layout:
    """Beside the analysis file, where `oddsladder run` writes; or here, where plain `snakemake` does."""
    for root in (file.absolute().parent.resolve(), Path.cwd().resolve()):
        if (root / Layout(root, name).results / "manifest.json").exists():
            return Layout(root, name)
    raise Refusal(f"there are no finished results under results/{name}. Make them with `oddsladder run`.")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = dict(read_json(folder / "manifest.json"))
        is_newer = manifest["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise Refusal(f"{folder} is not a results folder: it has no readable manifest.json.") from None
    if is_newer:
        raise Refusal(f"{folder} was written by a newer oddsladder (format {manifest['format']}). Upgrade to read it.")
    return manifest


def check_readable(file: Path) -> None:
    """A result that was edited may no longer have the form that it was written in."""
    try:
        found = read_json(file) if file.suffix == ".json" else next(iter(read_table(file)), None)
        is_whole = found is None or set(COLUMNS.get(file.stem, ())) <= set(found)
    except ValueError:
        is_whole = False
    if not is_whole:
        raise Refusal(f"{file} was changed, and cannot be read. Run its analysis again to restore it.")


def level_changes(name: str, before: list[str], now: list[str]) -> Iterator[str]:
    was, is_now = set(before), set(now)
    if new := [repr(level) for level in now if level not in was]:
        yield f"'{name}' has the new level{'s' * (len(new) > 1)} {listing(new, 20)}."
    if gone := [repr(level) for level in before if level not in is_now]:
        yield f"'{name}' no longer has the level{'s' * (len(gone) > 1)} {listing(gone, 20)}."
    if [level for level in before if level in is_now] != [level for level in now if level in was]:
        yield f"the levels of '{name}' are in another order: {listing(now, 20)}."
