"""A sample on disk: its rows as Parquet, and what Parquet cannot say about its variables as JSON."""

from collections.abc import Collection
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from oddsladder.core.arrays import Array, recode
from oddsladder.core.markers import FILE, FILE_ROW, ROW, STRATUM, spelt
from oddsladder.data.raw import Provenance
from oddsladder.data.sample import Holes, Sample
from oddsladder.data.variable import Derivation, Level, Variable
from oddsladder.results.files import json_bytes, read_json, read_table, table_bytes
from oddsladder.results.tables import Row
from oddsladder.spec.design_keys import DesignSpec


def save_sample(sample: Sample, rows: Path, variables: Path, flow: Path) -> None:
    columns = {spelt(ROW): pa.array(sample.rows)}
    columns |= {spelt(name): _column(each) for name, each in sample.variables.items()}
    columns |= {} if sample.stratum is None else {spelt(STRATUM): pa.array(sample.stratum)}
    columns |= {_drawn_column(stage): pa.array(each) for stage, each in enumerate(sample.drawn)}
    imputed = sample.holes.given if sample.holes else {}
    for name, given in imputed.items():
        is_hole = sample.variables[name].is_missing()
        for number, values in enumerate(given):
            column = np.zeros(len(is_hole))
            column[is_hole] = values
            columns[_given_column(name, number)] = pa.array(column, mask=~is_hole)
    columns |= origin_columns(sample.provenance)
    repetitive = [
        spelt(name) for name, each in sample.variables.items() if each.values.dtype.itemsize < 4 or each.levels
    ]
    parquet.write_table(pa.table(columns), rows, use_dictionary=[*repetitive, spelt(FILE)], write_statistics=False)
    described = [_description(variable) for variable in sample.variables.values()]
    holes = sample.holes and vars(sample.holes) | {"given": {name: len(own) for name, own in imputed.items()}}
    design = {"design": sample.design_spec.model_dump(), "units": sample.units}
    variables.write_bytes(json_bytes({"variables": described, **design, "knots": sample.knots, "holes": holes}))
    flow.write_bytes(table_bytes(sample.flow, "sample"))


def _drawn_column(stage: int) -> str:
    return f"(units at stage {stage + 2})"


def _given_column(name: str, number: int) -> str:
    return f"({name} in imputation {number + 1})"


def origin_columns(provenance: Provenance) -> dict[str, pa.Array]:
    if provenance.file is None:
        return {}
    files = pa.DictionaryArray.from_arrays(provenance.file, list(provenance.files))
    return {spelt(FILE): files, spelt(FILE_ROW): pa.array(provenance.row)}


def _column(variable: Variable) -> pa.Array:
    if not variable.levels:
        return pa.array(variable.values, from_pandas=True)
    positions = pa.array(variable.values, mask=variable.values < 0)
    return pa.DictionaryArray.from_arrays(positions, [level.label for level in variable.levels], ordered=True)


def stored_fields(value: Any, *left_out: str) -> Row:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.name not in left_out}


def _description(variable: Variable) -> Row:
    described = stored_fields(variable, "values", "doubts")
    return described | {
        "levels": [[level.label, *level.codes] for level in variable.levels],
        "labels": list(variable.labels.items()),
        "derivation": variable.derivation and asdict(variable.derivation),
    }


def load_sample(rows: Path, variables: Path, flow: Path) -> Sample:
    with parquet.ParquetFile(rows) as file:
        table, stored = file.read(), read_json(variables)
    stratum = table.column(spelt(STRATUM)).to_numpy() if spelt(STRATUM) in table.column_names else None
    design, holes = DesignSpec(**stored["design"]), stored.get("holes")
    given = {
        name: np.array([table.column(_given_column(name, number)).drop_null().to_numpy() for number in range(count)])
        for name, count in (holes["given"] if holes else {}).items()
    }
    return Sample(
        {each["name"]: _variable(each, table.column(spelt(each["name"]))) for each in stored["variables"]},
        table.column(spelt(ROW)).to_numpy(),
        read_table(flow, "sample"),
        design,
        stratum,
        np.array(stored["units"]),
        tuple(table.column(_drawn_column(stage)).to_numpy() for stage in range(len(design.population) - 1)),
        holes and Holes(**holes | {"given": given}),
        knots=stored.get("knots", {}),
    )


def positions_in(column: pa.ChunkedArray, texts: Collection[str]) -> Array:
    position = {text: at for at, text in enumerate(texts)}
    chunks = [(chunk.indices.fill_null(-1).to_numpy(), chunk.dictionary.to_pylist()) for chunk in column.chunks]
    return np.concatenate([recode(own, [position[text] for text in words]) for own, words in chunks])


def _variable(described: Row, column: pa.ChunkedArray) -> Variable:
    levels = tuple(Level(label, tuple(codes)) for label, *codes in described["levels"])
    derivation = described["derivation"]
    if derivation:
        derivation = Derivation(**_with_tuples(derivation))
    values = positions_in(column, [level.label for level in levels]) if levels else column.to_numpy()
    own = {"levels": levels, "labels": dict(described["labels"]), "derivation": derivation}
    return Variable(values=values, **_with_tuples(described) | own)


def _with_tuples(stored: Row) -> Row:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in stored.items()}
