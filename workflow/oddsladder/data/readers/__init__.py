"""One reader for each kind of data file."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oddsladder.core.errors import Refusal, about
from oddsladder.data.raw import Contents, RawColumn, Source
from oddsladder.spec.data_keys import DataFile
from oddsladder.spec.paths import DATA_SUFFIXES, DELIMITED, STATISTICAL, WORKBOOKS, locate

_OPTIONS = {
    "sheet": (*WORKBOOKS, ".xpt"),
    "header_rows": WORKBOOKS + DELIMITED,
    "header_row": WORKBOOKS + DELIMITED,
    "separator": DELIMITED,
    "decimal": WORKBOOKS + DELIMITED,
    "encoding": (*DELIMITED, *(suffix for suffix in STATISTICAL if suffix != ".por")),
    "catalog": (".sas7bdat",),
}


def open_source(options: DataFile, folder: Path, expected: Collection[str] = ()) -> Source:
    """`expected` names help to find the sheet and the header row."""
    path = locate(folder, options.path)
    suffix = path.suffix.lower()
    if suffix not in DATA_SUFFIXES:
        raise Refusal(
            f"data: cannot tell the format of '{path.name}'. Its name must end in one of {', '.join(DATA_SUFFIXES)}."
        )
    for key, suffixes in _OPTIONS.items():
        if getattr(options, key) is not None and suffix not in suffixes:
            raise Refusal(f"data.{key}: this key has no meaning for a {suffix} file. Remove it.")
    with _naming(path.name):
        # Each reader's library is imported only for its own files.
        source: Source
        if suffix in STATISTICAL:
            from oddsladder.data.readers.statistical import StatisticalFile

            source = StatisticalFile(
                path, options, locate(folder, options.catalog) if options.catalog else None, expected
            )
        elif suffix in WORKBOOKS:
            from oddsladder.data.readers.workbook import Workbook

            source = Workbook(path, options, expected)
        elif suffix in DELIMITED:
            from oddsladder.data.readers.delimited import DelimitedFile

            source = DelimitedFile(path, options, expected)
        else:
            from oddsladder.data.readers.parquet import ParquetFile

            source = ParquetFile(path)
        return _NamedSource(source, path.name, source.contents)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        with about(f"{file}: "):
            yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # every library has errors of its own for a damaged file
        why = (str(error).strip() or "no reason given").splitlines()[0]
        advice = "Check that it is whole, and in the format that its name says."
        raise Refusal(f"{file}: cannot be read ({why}). {advice}") from error


@dataclass(frozen=True)
class _NamedSource:
    source: Source
    file: str
    contents: Contents

    def read(self, names: list[str], as_text: Collection[str] = ()) -> dict[str, RawColumn]:
        with _naming(self.file):
            return self.source.read(names, as_text)
