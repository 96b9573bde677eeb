"""`oddsladder predict`: a stored model's predictions for a file of new rows."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from oddsladder.commands.restoring import stored_fit
from oddsladder.commands.stored import check_is_new, current_results
from oddsladder.core import threads
from oddsladder.core.errors import Refusal, listing
from oddsladder.data.dataset import for_new_rows
from oddsladder.data.readers import open_source
from oddsladder.inference.prediction.new_rows import predict_rows
from oddsladder.results.files import csv_text, write_bytes
from oddsladder.results.verdicts import main_choice
from oddsladder.spec.data_keys import DataFile
from oddsladder.spec.validation import validate


def main(options: Namespace) -> int:
    if options.output:
        check_is_new(options.output)
    analysis, results = current_results(options.file.absolute())
    chosen = main_choice(results, analysis.outcome)
    model = options.model or (chosen[0]["model"] if chosen else "")
    if chosen is None:
        raise Refusal("no model has an estimate to predict from. The report gives the reasons.")
    if model not in results.models:
        raise Refusal(f"choose a --model from {listing(results.models, 30)}.")
    reading = dict(options.data)
    with threads.using():
        fitted = stored_fit(results, analysis, model).estimate
        if not fitted.solution.exists:
            raise Refusal(f"the model '{model}' has no estimate to predict from. {results.fit(model)['reason']}")
        source = open_source(
            validate(DataFile, reading | {"path": str(options.rows)}), Path(), list(fitted.model.inputs)
        )
        new = for_new_rows(source, analysis, options.rows.name, fitted.model.sample.variables)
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
