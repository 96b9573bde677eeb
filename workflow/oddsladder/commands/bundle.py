"""`oddsladder bundle`: a replication package."""

import re
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from oddsladder.commands.restoring import stored_fit
from oddsladder.commands.run import run_workflow
from oddsladder.commands.stored import check_is_new, current_results, read_manifest
from oddsladder.core import threads
from oddsladder.core.errors import Refusal
from oddsladder.pipeline.layout import Layout
from oddsladder.pipeline.plan import Request
from oddsladder.pipeline.planning import open_request
from oddsladder.pipeline.sources import hash_sources, source_files
from oddsladder.replication.checks import check_files, from_template
from oddsladder.replication.sharing import shareable_files
from oddsladder.report.build import build_body, build_document
from oddsladder.report.document import Figure, Table, find
from oddsladder.report.exports.spreadsheet import as_csv
from oddsladder.report.screened import as_shared
from oddsladder.results.files import json_bytes, written_whole

Entry = tuple[str, bytes | Path]
_OURS = ("check", "tables", "results", "reports", "readme.md", "requirements.txt", "check.r", "check.do")


def main(options: Namespace) -> int:
    file = options.file.absolute()
    request = open_request(file, file.parent.resolve())
    output = options.output or Path(f"{request.analysis.name}.zip")
    check_is_new(output)
    if options.with_data and request.analysis.report.smallest_cell:
        raise Refusal(
            "--with-data would hand over the rows that `report.smallest_cell` protects. Leave one of them out."
        )
    if run_workflow(file, request.layout.root, []):
        return 1
    with written_whole(output.absolute()) as staged, zipfile.ZipFile(staged, "w") as archive, threads.using():
        for name, content in _entries(request, options.with_data):
            entry = zipfile.ZipInfo(name)  # with no clock time
            entry.external_attr = 0o644 << 16
            stored = content.read_bytes() if isinstance(content, Path) else content
            archive.writestr(entry, stored, zipfile.ZIP_DEFLATED, 3)
    print(f"Wrote {output}, {'with' if options.with_data else 'without'} the data.")
    return 0


def _places(request: Request) -> dict[str, str]:
    """Where each data file goes. One from outside the analysis's folder moves into it."""
    places: dict[str, str] = {}
    for number, (written, path) in enumerate(source_files(request).items(), 1):
        own = PureWindowsPath(written)
        is_inside = not (own.anchor or ".." in own.parts or written.startswith("~") or own.parts[0].casefold() in _OURS)
        places[written] = PurePosixPath(*own.parts).as_posix() if is_inside else f"data/{number}/{path.name}"
    return places


def _with_paths(text: str, places: dict[str, str]) -> str:
    moved = {written: place for written, place in places.items() if place != PureWindowsPath(written).as_posix()}
    pattern = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
    return re.sub(pattern, lambda found: moved[found[0]], text) if moved else text


def _seconds(layout: Layout) -> float | None:
    logs = (layout.root / layout.logs).rglob("*.log")
    found = [
        each for log in logs for each in re.findall(r"^took ([\d.]+) s$", log.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    return sum(map(float, found)) if found else None


def _entries(request: Request, with_data: bool) -> Iterator[Entry]:
    (analysis, results), layout, places = current_results(request.file), request.layout, _places(request)
    manifest, text = read_manifest(results.folder), _with_paths(request.text, places)
    document = build_document(results, build_body(results, analysis.outcome, analysis.report), manifest, text)
    tables = list(find(document.sections, Table))
    readme = from_template(
        "README.md",
        document=document,
        manifest=manifest,
        layout=layout,
        analysis_file=request.file.name,
        with_data=with_data,
        can_verify=with_data and text == request.text,
        smallest=analysis.report.smallest_cell,
        hashes={places[written]: each["sha256"] for written, each in hash_sources(request).items()},
        seconds=_seconds(layout),
        tables=tables,
        figures=list(find(document.sections, Figure)),
    )
    yield "README.md", readme
    yield request.file.name, text.encode()
    pins = [f"{name}=={version}\n" for name, version in manifest["packages"].items() if name != "python"]
    yield "requirements.txt", "".join(pins).encode()
    yield from (
        (places[written], path)
        for written, path in source_files(request).items()
        if with_data or written == analysis.published
    )
    own: Iterator[Entry] = ((name, results.folder / name) for name in sorted(results.current))
    for name, content in own if with_data else shareable_files(as_shared(results, analysis.report.smallest_cell)):
        yield f"{layout.results}/{name}", content
    # A hidden count could be found by trying values until a file has its recorded hash.
    recorded = {**manifest, "results": {}} if analysis.report.smallest_cell else manifest
    yield f"{layout.results}/manifest.json", json_bytes(recorded)
    for name in (layout.report, *map(layout.export, analysis.report.exports)):
        path = layout.root / name
        ours = [path]
        if path.is_dir():
            ours = sorted(each for each in path.glob("figure-*") if each.suffix in (".pdf", ".svg"))
        yield from ((each.relative_to(layout.root).as_posix(), each) for each in ours if "(kept" not in each.name)
    yield from ((f"tables/table-{table.number}.csv", as_csv(table)) for table in tables)
    yield from check_files(
        ((name, stored_fit(results, analysis, name).estimate) for name in results.models), layout.results, with_data
    )
