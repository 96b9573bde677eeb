"""Opens stored results for the commands that audit them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oddsladder.core.errors import Refusal, listing
from oddsladder.pipeline.fingerprints import digest
from oddsladder.pipeline.layout import Layout
from oddsladder.pipeline.manifest import FORMAT, with_defaults
from oddsladder.pipeline.planning import open_request
from oddsladder.pipeline.sources import hash_sources, recorded
from oddsladder.results.files import read_json, read_table, sha256
from oddsladder.results.folder import Results, files_read
from oddsladder.results.tables import ADDED_COLUMNS, TABLES
from oddsladder.spec.schema import Analysis
from oddsladder.spec.validation import validate
from oddsladder.spec.variants import changed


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


def current_results(file: Path) -> tuple[Analysis, Results]:
    """The stored results, provided that they are those of this file and its data, and have not been edited."""
    request = open_request(file, file.parent)
    analysis, layout = request.analysis, stored_layout(file, request.analysis.name)
    folder = layout.root / layout.results
    manifest = read_manifest(folder)
    stored = validate(Analysis, manifest["analysis"])
    # The default ladder stops at its first model when the outcome has two levels.
    models = list(stored.listed_models)
    is_whole = analysis.models is None and len(models) == 1
    asked = with_defaults(analysis, models if is_whole else analysis.listed_models)
    unread = {"title": None, "report": None}
    if (
        digest(asked | unread) != digest(with_defaults(stored, models) | unread)
        or files_read(manifest) != files_read(recorded(analysis.data, hash_sources(request)))
        or not all(
            (folder / name).is_file() and sha256(folder / name) == each for name, each in manifest["results"].items()
        )
    ):
        raise Refusal(
            "the stored results are not those of this file and its data. Bring them up to date with `oddsladder run`."
        )
    return changed(analysis, manifest.get("resolved", {})), Results(folder, models, manifest["results"])


def check_is_new(output: Path) -> None:
    if output.exists():
        raise Refusal(f"{output} exists already, and is not overwritten. Choose another --output.")


def kind_of_table(file: Path) -> str:
    return "bootstrap" if file.stem.isdigit() else file.stem


def check_readable(file: Path) -> None:
    """A result that was edited may no longer have the form that it was written in."""
    try:
        found = read_json(file) if file.suffix == ".json" else next(iter(read_table(file, kind_of_table(file))), None)
        is_whole = found is None or set(TABLES.get(file.stem, ())) - ADDED_COLUMNS <= set(found)
    except ValueError:
        is_whole = False
    if not is_whole:
        raise Refusal(f"{file} was changed, and cannot be read. Run its analysis again to restore it.")


def level_changes(name: str, before: list[str], now: list[str]) -> Iterator[str]:
    was, is_now = set(before), set(now)
    if new := [repr(level) for level in now if level not in was]:
        yield f"'{name}' has the new level{'s' if len(new) > 1 else ''} {listing(new, 20)}."
    if gone := [repr(level) for level in before if level not in is_now]:
        yield f"'{name}' no longer has the level{'s' if len(gone) > 1 else ''} {listing(gone, 20)}."
    if [level for level in before if level in is_now] != [level for level in now if level in was]:
        yield f"the levels of '{name}' are in another order: {listing(now, 20)}."
