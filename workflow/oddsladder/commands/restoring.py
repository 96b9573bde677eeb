"""A model's fit, from a results folder."""

from oddsladder.data.stored_sample import load_sample
from oddsladder.engine.build import build_models
from oddsladder.imputation.stored import load_completions
from oddsladder.inference.fitted import Fitted
from oddsladder.pipeline.layout import SAMPLE_FILES
from oddsladder.results.files import read_json
from oddsladder.results.folder import Results, listed_name
from oddsladder.spec.schema import Analysis


def stored_fit(results: Results, analysis: Analysis, model: str) -> Fitted:
    listed = listed_name(model)  # a refit has its model's sample and keys
    own = f"models/{listed}/data"
    folder = results.folder / (own if f"{own}/sample.csv" in results.current else "data")
    sample = load_sample(*(folder / name for name in SAMPLE_FILES.values()))
    fills = [
        folder / "imputations" / f"{number}.parquet" for number in range(1, analysis.impute.chains + 1) if sample.holes
    ]
    built = build_models(load_completions(sample, fills), analysis.complete(analysis.listed_models[listed]))
    return Fitted.restore(built, analysis, sample, read_json(results.folder / "models" / model / "state.json"))
