"""`oddsladder check`: every problem at once, and what a swap of the data changed."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsladder.commands.stored import check_readable, level_changes, stored_layout
from oddsladder.core import limits
from oddsladder.core.arrays import distinct
from oddsladder.core.errors import Problems, listing
from oddsladder.data.codebook import value_range
from oddsladder.data.dataset import AS_READ, Dataset
from oddsladder.data.variable import Variable
from oddsladder.pipeline.examine_variants import examine_all
from oddsladder.pipeline.importing import open_dataset
from oddsladder.pipeline.plan import SHARED
from oddsladder.pipeline.planning import check_nothing_is_overwritten, open_request
from oddsladder.results.files import read_table
from oddsladder.results.folder import grouped
from oddsladder.results.tables import DATA_ROWS, rows_in_data

_MOST_VALUES = 15  # of a numeric variable, for each to be counted


def main(options: Namespace) -> int:
    file: Path = options.file
    request = open_request(file.absolute(), file.absolute().parent)
    with Problems().gather():  # there may be no earlier results
        request = replace(request, layout=stored_layout(file, request.analysis.name))
    check_nothing_is_overwritten(request)
    layout, dataset = request.layout, open_dataset(request)
    try:
        facts, made = examine_all(request, dataset, {})
    finally:
        if changes := list(_changes(dataset, layout.root / layout.results)):
            print("Since the last run:", *(f"  - {change}" for change in changes), sep="\n", flush=True)
    imported = {owner: made[key] for owner, key in facts.samples.items()}
    flow = imported[SHARED].sample.flow
    print(f"{file} is ready to run.")
    print(f"  Rows: {flow[-1]['remaining']:,} of {rows_in_data(flow):,}")
    start = [row["step"] for row in flow].index(DATA_ROWS)
    for row in flow:
        if row.get("unmatched") is not None:
            print(f"    {row['step']}: {row['unmatched']:,} rows have no match")
        elif row["dropped"] or flow.index(row) > start:
            print(f"    {row['step']}: {row['dropped']:,} dropped")
    shown = {
        name: (each, found) for found in reversed(imported.values()) for name, each in found.sample.variables.items()
    }
    for name in dict.fromkeys(name for found in imported.values() for name in found.sample.variables):
        variable, found = shown[name]
        kind = next(row["type"] for row in found.tables["codebook.csv"] if row["variable"] == name)
        print(f"  {name}: {_description(variable, kind)}")
    print(f"  Models: {listing(facts.parameters, 30)}")
    for variant in facts.variants:
        why = next(iter(variant.refused.values()), None)
        failed = f"; not fitted: {listing(variant.refused)} ({why})" if why else ""
        print(f"  Variant {variant.name}: {variant.rows:,} rows{failed}")
    return 0


def _description(variable: Variable, kind: str) -> str:
    """Of the rows in the sample."""
    if kind == "identifier":
        return f"identifier with {len(distinct(variable.values)[0]):,} values"
    if ends := value_range(variable):
        kind += f", {ends['minimum']:.10g} to {ends['maximum']:.10g}"
    if not variable.levels and len(np.unique(variable.values[:5_000])) > _MOST_VALUES:
        return kind
    levelled = variable.categorical()
    counts = [
        f"{level.label}: {count:,}" for level, count in zip(levelled.levels, levelled.counts(), strict=True) if count
    ]
    return f"{kind} ({listing(counts, limits.OUTCOME_LEVELS, '; ')})" if counts else kind


def _changes(dataset: Dataset, results: Path) -> Iterator[str]:
    """Against the codebooks of the stored results."""
    codebooks = [*results.glob("data/codebook.csv"), *sorted(results.glob("models/*/data/codebook.csv"))]
    for file in codebooks:
        check_readable(file)
    earlier = {
        name: rows for file in reversed(codebooks) for name, rows in grouped(read_table(file), "variable").items()
    }
    for name, rows in earlier.items():
        if name.removesuffix(AS_READ) not in dataset.names:
            yield f"the column '{name}' is missing."
        elif rows[0]["type"] != "identifier":
            with Problems().gather():  # a variable that cannot be read is among the refusal's reasons
                variable = dataset.variable(name)
                kind = "categorical" if variable.levels else "numeric"
                if kind != rows[0]["type"]:
                    yield f"'{name}' was {rows[0]['type']}, and is now {kind}."
                elif variable.levels:
                    before = [row["label"] for row in rows if row["entry"] == "level" and row["count"]]
                    now = [variable.levels[level].label for level in variable.occurring()]
                    yield from level_changes(name, before, now)
                elif rows[0]["minimum"] is not None and (ends := value_range(variable)):
                    # Beyond sampling noise: a recoding, or a missing code such as 999.
                    low, high = rows[0]["minimum"], rows[0]["maximum"]
                    if max(abs(ends["minimum"] - low), abs(ends["maximum"] - high)) > (high - low) / 2:
                        yield (
                            f"'{name}' ran from {low:g} to {high:g}, and now from {ends['minimum']:g} to "
                            f"{ends['maximum']:g}."
                        )
