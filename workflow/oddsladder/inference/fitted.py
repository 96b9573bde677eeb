"""A fitted model and all of its tables. Each is computed when it is asked for."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from oddsladder.data.sample import Sample
from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.inference import coefficients
from oddsladder.inference.diagnostics import anova, calibration, crude, nominal, pairwise, random_part, shapes
from oddsladder.inference.diagnostics.averaging import averaged, pooled_columns
from oddsladder.inference.parallel_lines import search, stability
from oddsladder.inference.parallel_lines.tests import parallel_lines_rows
from oddsladder.inference.prediction import effects, interactions, profiles
from oddsladder.inference.summary import summarise
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.inference.variance.pooling import Fits, estimate, pooled
from oddsladder.results.reasons import Reason
from oddsladder.results.tables import Row, Table
from oddsladder.spec.schema import Study

_PREDICTIONS = ("effects", "effects_by", "effect_tests", "predictions", "curves")
_ARRAYS = ("theta", "information", "held", "covariance", "lone")


@dataclass(frozen=True)
class Fitted:
    estimate: Fits
    study: Study
    sample: Sample  # with any holes
    trace: list[Row] = field(default_factory=list)
    searched: Row = field(default_factory=dict)  # what a search adds to the summary
    bootstrap: list[Row] | None = None  # resamples that were searched elsewhere

    @classmethod
    def of(cls, models: list[Model], study: Study, sample: Sample) -> Self:
        """`models` are one model, on each of the sample's completions."""
        if not models[0].spec.searches:
            return cls(_marking_lost_errors(estimate(models)), study, sample)
        found = search.search(search.all_free(models))
        facts: Row = {"searched": True, "search_unreliable": found.rests_on_crossing}
        facts["constraints_test"] = found.constraints_test.row()
        return cls(_marking_lost_errors(found.final), study, sample, found.trace, facts)

    @property
    def models(self) -> list[Model]:
        return [fit.model for fit in self.estimate.fits]

    def uncrossed(self) -> Self | None:
        """The model fitted again with `crossing: prevent`, if this fit or its search rested on lines that cross."""
        if self.estimate.solution.status != "crossing" and not self.searched.get("search_unreliable"):
            return None
        spec = self.estimate.model.spec.model_copy(update={"crossing": "prevent", "intervals": "wald"})
        return self.of([replace(model, spec=spec) for model in self.models], self.study, self.sample)

    def summary(self) -> Row:
        model, summary = self.estimate.model, summarise(self.estimate) | {"confidence": self.study.confidence}
        if model.spec.kind.can_search and not self.searched:
            summary["constraints_test"] = search.constraints_test(_fullest(self), model).row()
        return summary | self.searched

    def table(self, name: str) -> Table:
        """Empty when the model has no estimate."""
        if not self.estimate.solution.exists and name not in ("parallel_lines", "selection"):
            return []
        if name in _PREDICTIONS and not self.estimate.model.spec.kind.can_predict:
            return []
        return _TABLES[name](self)

    def state(self) -> Row:
        """What a later step needs to carry on without fitting again. Parameters are of centred, scaled columns."""
        model, (first, *others) = self.estimate.model, map(_state_of, self.estimate.fits)
        columns = zip(model.columns, model.encoder.centre, model.encoder.scale, strict=True)
        return {
            "columns": [
                {"column": column.written, "centre": centre, "scale": scale} for column, centre, scale in columns
            ],
            "free": model.free,
            **first,
            "other_imputations": others,
            "trace": self.trace,
            "searched": self.searched,
        }

    @classmethod
    def restore(cls, models: list[Model], study: Study, sample: Sample, state: Row) -> Self:
        models = [model.freeing(state["free"]) if model.spec.searches else model for model in models]
        fits = [*map(_restored, models, [state, *state.get("other_imputations", ())])]
        return cls(pooled(fits), study, sample, state["trace"], state["searched"])


def _state_of(fit: Estimate) -> Row:
    return {"solution": asdict(fit.solution), "covariance": fit.covariance, "lone": fit.lone}


def with_arrays(state: Any) -> Any:
    """A stored state with its matrices as arrays, which are a quarter of the size of lists."""
    if isinstance(state, dict):
        return {
            key: np.array(each) if key in _ARRAYS and each is not None else with_arrays(each)
            for key, each in state.items()
        }
    return [*map(with_arrays, state)] if isinstance(state, list) else state


def _restored(model: Model, state: Row) -> Estimate:
    known: Row = {key: value for key, value in state["solution"].items() if key != "reason"}  # format 1 had words
    arrays: Row = {key: np.array(known[key]) for key in ("theta", "information", "held") if known[key] is not None}
    solution = replace(Solution(**known), **arrays, reasons=tuple(Reason(**each) for each in known.get("reasons", ())))
    lone = None if state.get("lone") is None else np.array(state["lone"])
    return Estimate(model, solution, np.array(state["covariance"]), lone)


def _marking_lost_errors(fit: Fits) -> Fits:
    solution = fit.solution
    if not (solution.exists and fit.model.design.spec.is_sandwich and (terms := coefficients.without_errors(fit))):
        return fit
    reasons = (*solution.reasons, Reason("no_variance", {"terms": terms}))
    return fit.marked(replace(solution, status="crossing" if solution.crossing_rows else "boundary", reasons=reasons))


def _fullest(fit: Fitted) -> Fits:
    return search.fullest(search.all_free(fit.models))[0]


def _random(fit: Fitted) -> random_part.RandomPart:
    return random_part.RandomPart(fit.estimate, fit.study.confidence)


def _random_parts(fit: Fitted) -> list[random_part.RandomPart]:
    return [random_part.RandomPart(each, fit.study.confidence) for each in fit.estimate.fits]


def _averaged(of: Callable[[Estimate], list[Row]]) -> Callable[[Fitted], Table]:
    return lambda fit: averaged([of(each) for each in fit.estimate.fits])


def _stability(fit: Fitted) -> Table:
    model, resamples = fit.estimate.model, fit.bootstrap
    if not model.spec.searches:
        return []
    if resamples is None and model.spec.bootstrap:
        resamples = stability.bootstrap_rows(model, fit.study.seed, range(model.spec.bootstrap))
    return stability.stability_rows(fit.estimate, _fullest(fit), fit.study.seed, resamples)


def _shares(fit: Fitted) -> Table:
    if fit.estimate.model.family.predicts == "counts":
        return averaged([calibration.count_share_rows(each, fit.estimate.model) for each in fit.estimate.fits])
    return averaged([calibration.class_rows(each)[1] for each in fit.estimate.fits])


def _group_effects(fit: Fitted) -> Table:
    return pooled_columns([part.group_effect_rows() for part in _random_parts(fit)], fit.study.confidence)


_TABLES: dict[str, Callable[[Fitted], Table]] = {
    "coefficients": lambda fit: coefficients.coefficient_rows(fit.estimate, fit.study.confidence),
    "term_tests": lambda fit: coefficients.term_test_rows(fit.estimate),
    "crude": lambda fit: crude.crude_rows(fit.estimate, fit.study.confidence),
    "focus": lambda fit: crude.focus_rows(fit.estimate, fit.study.focus, fit.study.confidence),
    "complete_cases": lambda fit: crude.complete_case_rows(fit.estimate.model, fit.sample, fit.study.confidence),
    "parallel_lines": lambda fit: parallel_lines_rows(fit.estimate, fit.study.seed),
    "selection": lambda fit: fit.trace if fit.searched else search.named_rows(fit.estimate.model),
    "stability": _stability,
    "violation": _averaged(calibration.violation_rows),
    "effects": lambda fit: effects.effect_rows(fit.estimate, fit.study.confidence),
    "effects_by": lambda fit: interactions.interaction_rows(fit.estimate, fit.study.confidence)[0],
    "effect_tests": lambda fit: interactions.interaction_rows(fit.estimate, fit.study.confidence)[1],
    "shape_tests": lambda fit: shapes.shape_rows(fit.estimate),
    "pairwise": lambda fit: pairwise.pairwise_rows(fit.estimate, fit.study.confidence),
    "predictions": lambda fit: profiles.profile_rows(fit.estimate, fit.study.profiles, fit.study.confidence),
    "curves": lambda fit: profiles.curve_rows(fit.estimate, fit.study.confidence),
    "classification": _averaged(lambda fit: calibration.class_rows(fit)[0]),
    "shares": _shares,
    "anova": lambda fit: anova.anova_rows(fit.estimate) if isinstance(fit.estimate, Estimate) else [],
    "residuals": _averaged(lambda fit: calibration.residual_rows(fit)[0]),
    "diagnostics": _averaged(lambda fit: calibration.residual_rows(fit)[1]),
    "contrasts": lambda fit: nominal.contrast_rows(fit.estimate, fit.study.confidence),
    "merge_tests": lambda fit: nominal.merge_test_rows(fit.estimate),
    "iia": lambda fit: nominal.iia_rows(fit.estimate),
    "variances": lambda fit: _random(fit).variance_rows(),
    "correlations": lambda fit: _random(fit).correlation_rows(),
    "partition": lambda fit: _random(fit).partition_rows(),
    "coverage": lambda fit: averaged([part.coverage_rows() for part in _random_parts(fit)]),
    "level_tests": lambda fit: random_part.level_test_rows(fit.estimate),
    "group_effects": _group_effects,
}
