"""`oddsladder predict`: a stored model's predictions for a file of new rows."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from oddsladder import threads
from oddsladder.commands.stored import stored_layout
from oddsladder.data.dataset import for_new_rows
from oddsladder.data.readers import open_source
from oddsladder.errors import Refusal, listing
from oddsladder.inference.new_rows import predict_rows
from oddsladder.pipeline import receipts
from oddsladder.pipeline.job import Job
from oddsladder.pipeline.opening import open_plan
from oddsladder.report.sections.summary import main_choice
from oddsladder.spec.load import load, validate
from oddsladder.spec.schema import DataFile
from oddsladder.storage.files import csv_text, write_bytes


def main(options: Namespace) -> int:
    file = options.file.absolute()
    if options.output and options.output.exists():
        raise Refusal(f"{options.output} exists already, and is not overwritten. Choose another --output.")
    plan = open_plan(file, stored_layout(file, load(file).name).root)
    if not all(receipts.is_current(plan, job) for job in plan.result_jobs):
        raise Refusal(
            "the stored results are not those of this file and its data. Bring them up to date with `oddsladder run`."
        )
    chosen = main_choice(Job(plan, ("predict",)).read_results(), plan.analysis.outcome)
    model = options.model or (chosen[0]["model"] if chosen else "")
    if chosen is None:
        raise Refusal("no model has an estimate to predict from. The report gives the reasons.")
    if model not in plan.models:
        raise Refusal(f"choose a --model from {listing(plan.models, 30)}.")
    reading = dict(option.partition("=")[::2] for option in options.data)
    with threads.using():
        fitted = Job(plan, ("predict", model)).fitted().estimate
        if not fitted.solution.exists:
            raise Refusal(f"the model '{model}' has no estimate to predict from. {fitted.solution.reason}")
        source = open_source(
            validate(DataFile, reading | {"path": str(options.rows)}), Path(), list(fitted.model.inputs)
        )
        new = for_new_rows(source, plan.analysis, options.rows.name)
        columns = predict_rows(fitted, new)
    identifiers = [new.names.column(name) for name in options.id]
    copied = {name: raw.as_held() for name, raw in source.read(identifiers, identifiers).items()} if identifiers else {}
    columns = {"row": np.arange(1, len(columns["note"]) + 1), **copied, **columns}
    text = csv_text(list(columns), zip(*(column.tolist() for column in columns.values()), strict=True))
    print(f"Predictions from the model '{model}'.", file=sys.stderr)
    if options.output:
        write_bytes(options.output, text.encode())
    else:
        print(text, end="")
    return 0
