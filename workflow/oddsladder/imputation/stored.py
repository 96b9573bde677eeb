"""One chain's imputed values on disk: a row for each hole, and the chain's trace in the file's metadata."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from oddsladder.data.holes import Fill, completed, given_fills
from oddsladder.data.sample import Sample
from oddsladder.results.tables import Row


@dataclass(frozen=True)
class Imputed:
    fill: Fill
    trace: list[Row]  # each variable's method, and the mean of its imputed values in each round


def save_imputed(imputed: Imputed, sample: Sample, file: Path) -> None:
    """A categorical variable's `value` is the position of its level, from 0."""
    names, sizes = list(imputed.fill), [len(own) for own in imputed.fill.values()]
    columns = {
        "variable": pa.DictionaryArray.from_arrays(np.arange(len(names), dtype=np.int32).repeat(sizes), names),
        "row": np.concatenate([sample.rows[sample.variables[name].is_missing()] for name in names]),
        "value": np.concatenate(list(imputed.fill.values())).astype(float),
    }
    about = {"sizes": json.dumps(dict(zip(names, sizes, strict=True))), "trace": json.dumps(imputed.trace)}
    parquet.write_table(pa.table(columns, metadata=about), file, use_dictionary=["variable"], write_statistics=False)


def load_imputed(file: Path) -> Imputed:
    with parquet.ParquetFile(file) as opened:
        values, about = opened.read(["value"]).column(0).to_numpy(), opened.schema_arrow.metadata
    sizes = json.loads(about[b"sizes"])
    fill = dict(zip(sizes, np.split(values, np.cumsum(list(sizes.values()))[:-1]), strict=True))
    return Imputed(fill, json.loads(about[b"trace"]))


def load_completions(sample: Sample, files: list[Path]) -> list[Sample]:
    """The data sets to fit: from the chains' files, or those that the data brought, or the sample itself."""
    fills = given_fills(sample) or [load_imputed(file).fill for file in files]
    return [completed(sample, fill) for fill in fills] or [sample]
