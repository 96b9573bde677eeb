"""The files that an analysis reads, and the proof that they were read as they were hashed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oddsladder.core.errors import Problems, Refusal
from oddsladder.pipeline.plan import Request, Sources
from oddsladder.results.files import sha256, signature
from oddsladder.spec.data_keys import Data
from oddsladder.spec.paths import locate, shown
from oddsladder.spec.schema import Analysis
from oddsladder.spec.variants import named_variants


def written_sources(analysis: Analysis) -> list[str]:
    """Those of its variants too, and the printed numbers."""
    own = [each.data for name, each in named_variants(analysis).items() if "data" in analysis.variants[name]]
    paths = [path for data in (analysis.data, *own) for path in data.paths]
    return list(dict.fromkeys([*paths, *filter(None, [analysis.published])]))


def source_files(request: Request) -> dict[str, Path]:
    problems, found = Problems(), {}
    for path in written_sources(request.analysis):
        with problems.gather():
            found[path] = locate(request.file.parent, path)
    problems.refuse_if_any()
    return found


def hash_sources(request: Request) -> Sources:
    try:
        return {name: {"file": path.name, "sha256": sha256(path)} for name, path in source_files(request).items()}
    except OSError as error:
        raise Refusal(f"data: cannot read '{Path(error.filename or '').name}': {error.strerror}.") from None


def recorded(data: Data, sources: Sources) -> dict[str, Any]:
    """For the manifest: the first file, its catalog, and where there are others, all of them."""
    first = next(data.files())
    record: dict[str, Any] = {"data": sources[first.path]}
    if first.catalog:
        record["catalog"] = sources[first.catalog]
    if len(sources) > len(record):
        record["files"] = [each | {"file": shown(path)} for path, each in sources.items()]
    return record


@contextmanager
def reading(request: Request, hashed: Sources) -> Iterator[None]:
    """What is read within counts only if the files stood still meanwhile, and have the hashes that go on record."""
    files = source_files(request)
    before = {role: signature(path) for role, path in files.items()}
    try:
        yield
    finally:
        now = hash_sources(request)
        for role, path in files.items():
            if now[role] != hashed[role] or signature(path) != before[role]:
                raise Refusal(f"data: '{path.name}' was saved again while this run was reading it. Run it again.")
