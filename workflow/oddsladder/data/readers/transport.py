"""What pyreadstat does not tell of a SAS transport file: its several data sets, and its special missing values."""

import re
from itertools import pairwise

import numpy as np

from oddsladder.core.arrays import Array

_RECORD = 80


def _records(content: bytes, kind: bytes) -> list[int]:
    found = re.finditer(rb"HEADER RECORD\*{7}" + kind + rb"\w* *HEADER RECORD!{7}", content)
    return [match.start() for match in found if match.start() % _RECORD == 0]


def data_sets(content: bytes) -> dict[str, bytes]:
    """Each as a file of its own. pyreadstat would read the second's header as rows of the first."""
    starts = _records(content, b"MEMB")
    if len(starts) < 2:
        return {"": content}
    width, sets = 32 if content[20:25] == b"LIBV8" else 8, {}
    for start, end in pairwise([*starts, len(content)]):
        name = content[start + 2 * _RECORD + 8 :][:width].decode("latin-1").strip()
        sets[name] = content[: starts[0]] + content[start:end]
    return sets


def special_missing(content: bytes, widths: dict[str, int], column: str, rows: int) -> dict[str, Array]:
    """The rows of a numeric column that hold each of .A to .Z and ._, which are that character and then zeros."""
    size, names = sum(widths.values()), list(widths)
    offset = sum(widths[name] for name in names[: names.index(column)])
    table = np.frombuffer(content, np.uint8, rows * size, _records(content, b"OBS")[0] + _RECORD).reshape(rows, size)
    first = np.where(table[:, offset + 1 : offset + widths[column]].any(axis=1), 0, table[:, offset])
    return {chr(tag): first == tag for tag in np.unique(first) if re.fullmatch("[A-Z_]", chr(tag))}
