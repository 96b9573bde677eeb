"""The Python interface: `read` a file, and `fit` a model to a data frame."""

import json
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from oddsladder.core import threads
from oddsladder.core.cache import Cache
from oddsladder.core.errors import Refusal, suggestion
from oddsladder.core.text import spell
from oddsladder.data.assembly import open_data, origin_of
from oddsladder.data.clean import clean
from oddsladder.data.dataset import Dataset, for_new_rows, scales_of
from oddsladder.data.names import Names
from oddsladder.data.readers.frames import ATTRIBUTE, Frame
from oddsladder.data.selection import Selection, wanted_for
from oddsladder.data.variable import Variable
from oddsladder.engine.build import build_models
from oddsladder.imputation.chain import completions, roughly_completed
from oddsladder.imputation.plan import with_holes
from oddsladder.inference.fitted import Fitted
from oddsladder.inference.prediction.new_rows import predict_rows
from oddsladder.inference.prediction.profiles import profile_values
from oddsladder.results.reasons import in_words
from oddsladder.results.tables import TABLES, Row, Table, as_columns, model_tables
from oddsladder.spec.data_keys import Data
from oddsladder.spec.resolving import with_runs
from oddsladder.spec.schema import ModelSpec, Study, VariableSpec
from oddsladder.spec.validation import validate

if TYPE_CHECKING:
    from oddsladder.report.notebook import Drawings

Value = TypeVar("Value")


def read(path: str | PathLike[str] = "", columns: Iterable[str] | None = None, **options: Any) -> pd.DataFrame:
    """A data file as a DataFrame: labels as categoricals in code order, and missing codes as NA.

    `options` are the keys of an analysis file's `data`. A column whose meaning is in doubt is returned as the file
    holds it, and is refused only if a fit uses it.
    """
    wanted = None if columns is None else list(columns)
    data = validate(Data, {"path": str(path), **options})
    source = open_data(data, Path(), wanted or ())
    names = Names(source.contents, (), origin_of(data))
    found = {name: names.column(name) for name in names.expand(wanted or ()) or filter(None, source.contents.names)}
    raw, series = source.read(list(found.values())), {}
    remembered: dict[str, Row] = {}
    for name, column in found.items():
        try:
            variable = clean(name, raw[column], VariableSpec(), is_scale=True)
        except Refusal:
            series[name] = raw[column].as_held()
            continue
        series[name] = _as_series(variable, is_labelled=bool(raw[column].labels))
        # The file's own labels are remembered, so that equal ones merge in a predictor as they would in a run.
        own = [(level.codes[0], level.label) for level in variable.levels if not variable.is_text]
        codes = [
            (code, label.removesuffix(f" ({spell(code)})") if label != raw[column].labels.get(code, label) else label)
            for code, label in own
        ]
        if variable.label != name or codes or variable.labels:
            remembered[name] = {"label": variable.label, "labels": codes or list(variable.labels.items())}
            remembered[name]["has_lost_order"] = raw[column].has_lost_order
    frame = pd.DataFrame(series)
    frame.attrs = {ATTRIBUTE: json.dumps(remembered)} if remembered else {}
    return frame


def _as_series(variable: Variable, is_labelled: bool) -> Any:
    if not variable.levels:
        return variable.values.astype(np.int64 if variable.values.dtype.kind in "iu" else float)
    labels = [level.label for level in variable.levels]
    if variable.is_ordered or is_labelled:
        return pd.Categorical.from_codes(variable.values, labels, ordered=variable.is_ordered)
    return np.array([*labels, None], dtype=object)[variable.values]


def fit(frame: pd.DataFrame, outcome: str, predictors: Iterable[str], family: str = "ordered", **keys: Any) -> "Fit":
    """Fits one model. `keys` are a model's keys, and those of a study, such as `variables`, `keep` and `design`.

    Raises `Refusal` when the keys or the data cannot be used. A model with no estimate is returned, with its `status`
    and `reason`.
    """
    for key in keys.keys() - Study.model_fields.keys() - ModelSpec.model_fields.keys():
        raise Refusal(f"{key}: unknown key.{suggestion(key, [*Study.model_fields, *ModelSpec.model_fields])}")
    shared = {key: keys.pop(key) for key in Study.model_fields if key in keys}
    study = validate(Study, {"outcome": outcome, "predictors": predictors, **shared})
    source, spec = Frame(frame), validate(ModelSpec, {"family": family, **keys})
    expand = Names(source.contents, study.variables, "the data frame").expand
    study = with_runs(study, expand)
    spec = study.complete(with_runs(spec, expand))
    with threads.using():
        dataset = Dataset(source, study, "the data frame", scales_of(study, [spec]))
        dataset.check_declared()
        selection = Selection(dataset, wanted_for(dataset, spec), spec)
        sample = with_holes(selection, selection.sample(), [spec])
        if sample.holes:
            build_models(roughly_completed(sample), spec)  # so that a refusal comes before the chains
        models = build_models(completions(sample, study), spec)
        if study.profiles:
            dataset.check_profiles()
            profile_values(models, study.profiles)
        return Fit(Fitted.of(models, study, sample))


class Fit:
    """A fitted model. Each table in `tables` is an attribute, computed on first use, and named like its result file."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._cache = fitted, Cache()
        self.tables = model_tables(fitted.estimate.model.spec)
        solution = fitted.estimate.solution
        self.status: str = solution.status
        self.reason: str = in_words(solution.reasons, fitted.estimate.model.spec)
        is_pooled = len(fitted.estimate.fits) > 1
        self.loglik: float | None = None if is_pooled else solution.loglik * fitted.estimate.model.design.weight_scale

    @property
    def summary(self) -> Row:
        """The contents of fit.json. Its keys are attributes too: `n`, `aic`, `bic`, `model_test` and the rest."""
        return self._computed("summary", self._fitted.summary)

    def _computed(self, name: str, compute: Callable[[], Value]) -> Value:
        with threads.using(), self._cache.in_use():
            return self._cache.get(name, compute)

    def __reduce__(self) -> tuple[type["Fit"], tuple[Fitted]]:
        return Fit, (self._fitted,)

    @property
    def sample(self) -> pd.DataFrame:
        return pd.DataFrame(self._fitted.estimate.model.sample.flow)

    def figures(self) -> "Drawings":
        """The report's figures of this model, by name. A notebook shows them all, or any one; each has `save(path)`."""
        from oddsladder.report.notebook import drawings

        labels = {name: each.label for name, each in self._fitted.sample.variables.items()}
        return drawings(self.summary, self.tables, self._table, labels)

    def _table(self, name: str) -> Table:
        return self._computed(name, lambda: self._fitted.table(name))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("tables", "summary"):
            raise AttributeError(name)
        if name in self.tables:
            return _frame(name, self._table(name))
        if name not in TABLES and name in self.summary:
            return self.summary[name]
        raise AttributeError(f"this fit has no '{name}'. Its tables are {', '.join(self.tables)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's probabilities and most likely class, or its mean. `note` says why a row has none."""
        if self.status == "not_estimable":
            raise Refusal(f"the model has no estimate to predict from. {self.reason}")
        with threads.using():
            new = for_new_rows(
                Frame(frame), self._fitted.study, "the new data frame", self._fitted.estimate.model.sample.variables
            )
            return pd.DataFrame(predict_rows(self._fitted.estimate, new), index=frame.index)

    def __repr__(self) -> str:
        from oddsladder.report.console import as_text

        return as_text(self.summary, *self._shown())

    def _repr_html_(self) -> str:
        from oddsladder.report.console import as_html

        return as_html(self.summary, *self._shown())

    def _shown(self) -> tuple[list[Row], list[Row]]:
        variances = self.variances.to_dict("records") if "variances" in self.tables else []
        return self.coefficients.to_dict("records"), variances


def _frame(name: str, table: Table) -> pd.DataFrame:
    kinds, columns = TABLES[name], as_columns(name, table)
    cells = {key: [*own] if kinds[key].is_text else np.array(own, dtype=float) for key, own in columns.items()}
    return pd.DataFrame(cells, copy=False)
