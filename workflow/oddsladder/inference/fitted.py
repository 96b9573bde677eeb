"""A fitted model and all of its tables. Each is computed when it is asked for."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from oddsladder.engine.model import Model
from oddsladder.engine.solution import Solution
from oddsladder.inference import coefficients
from oddsladder.inference.diagnostics import anova, calibration, crude, nominal, pairwise, random_part, shapes
from oddsladder.inference.parallel_lines import search, stability
from oddsladder.inference.parallel_lines.tests import parallel_lines_rows
from oddsladder.inference.prediction import effects, interactions, profiles
from oddsladder.inference.summary import summarise
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.results.reasons import Reason
from oddsladder.results.tables import Row, Table
from oddsladder.spec.schema import Study


@dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    study: Study
    trace: list[Row] = field(default_factory=list)
    searched: Row = field(default_factory=dict)  # what a search adds to the summary
    bootstrap: list[Row] | None = None  # resamples that were searched elsewhere

    @classmethod
    def of(cls, model: Model, study: Study) -> Self:
        if not model.spec.searches:
            return cls(_marking_lost_errors(Estimate.of(model)), study)
        found = search.search(search.all_free(model))
        facts = {
            "searched": True,
            "search_unreliable": found.rests_on_crossing,
            "constraints_test": found.constraints_test.row(),
        }
        return cls(_marking_lost_errors(found.final), study, found.trace, facts)

    def uncrossed(self) -> Self | None:
        """The model fitted again with `crossing: prevent`, if this fit or its search rested on lines that cross."""
        model = self.estimate.model
        if self.estimate.solution.status != "crossing" and not self.searched.get("search_unreliable"):
            return None
        return self.of(
            replace(model, spec=model.spec.model_copy(update={"crossing": "prevent", "intervals": "wald"})), self.study
        )

    def summary(self) -> Row:
        model, summary = self.estimate.model, summarise(self.estimate) | {"confidence": self.study.confidence}
        if model.spec.kind.can_search and not self.searched:
            summary["constraints_test"] = search.constraints_test(_fullest(model), model).row()
        return summary | self.searched

    def table(self, name: str) -> Table:
        """Empty when the model has no estimate."""
        if not self.estimate.solution.exists and name not in ("parallel_lines", "selection"):
            return []
        return _TABLES[name](self)

    def state(self) -> Row:
        """What a later step needs to carry on without fitting again. Parameters are of centred, scaled columns."""
        model, solution = self.estimate.model, asdict(self.estimate.solution)
        columns = zip(model.columns, model.encoder.centre, model.encoder.scale, strict=True)
        return {
            "columns": [
                {"column": column.written, "centre": centre, "scale": scale} for column, centre, scale in columns
            ],
            "free": model.free,
            "solution": solution,
            "covariance": self.estimate.covariance,
            "lone": self.estimate.lone,
            "trace": self.trace,
            "searched": self.searched,
        }

    @classmethod
    def restore(cls, model: Model, study: Study, state: Row) -> Self:
        arrays: Row = {
            key: np.array(state["solution"][key])
            for key in ("theta", "information", "held")
            if state["solution"][key] is not None
        }
        known: Row = {key: value for key, value in state["solution"].items() if key != "reason"}  # format 1 had words
        reasons = tuple(Reason(**each) for each in known.get("reasons", ()))
        solution = replace(Solution(**known), **arrays, reasons=reasons)
        model = model.freeing(state["free"]) if model.spec.searches else model
        lone = None if state.get("lone") is None else np.array(state["lone"])
        estimate = Estimate(model, solution, np.array(state["covariance"]), lone)
        return cls(estimate, study, state["trace"], state["searched"])


def _marking_lost_errors(fit: Estimate) -> Estimate:
    solution = fit.solution
    if not (solution.exists and fit.model.design.spec.is_sandwich and (terms := coefficients.without_errors(fit))):
        return fit
    reasons = (*solution.reasons, Reason("no_variance", {"terms": terms}))
    return replace(
        fit, solution=replace(solution, status="crossing" if solution.crossing_rows else "boundary", reasons=reasons)
    )


def _fullest(model: Model) -> Estimate:
    return search.fullest(search.all_free(model))[0]


def _random(fit: Fitted) -> random_part.RandomPart:
    return random_part.RandomPart(fit.estimate, fit.study.confidence)


def _stability(fit: Fitted) -> Table:
    model, resamples = fit.estimate.model, fit.bootstrap
    if not model.spec.searches:
        return []
    if resamples is None and model.spec.bootstrap:
        resamples = stability.bootstrap_rows(model, fit.study.seed, range(model.spec.bootstrap))
    return stability.stability_rows(fit.estimate, _fullest(model), fit.study.seed, resamples)


def _shares(fit: Fitted) -> Table:
    if fit.estimate.model.family.predicts == "counts":
        return calibration.count_share_rows(fit.estimate)
    return calibration.class_rows(fit.estimate)[1]


_TABLES: dict[str, Callable[[Fitted], Table]] = {
    "coefficients": lambda fit: coefficients.coefficient_rows(fit.estimate, fit.study.confidence),
    "term_tests": lambda fit: coefficients.term_test_rows(fit.estimate),
    "crude": lambda fit: crude.crude_rows(fit.estimate, fit.study.confidence),
    "focus": lambda fit: crude.focus_rows(fit.estimate, fit.study.focus, fit.study.confidence),
    "parallel_lines": lambda fit: parallel_lines_rows(fit.estimate, fit.study.seed),
    "selection": lambda fit: fit.trace if fit.searched else search.named_rows(fit.estimate.model),
    "stability": _stability,
    "violation": lambda fit: calibration.violation_rows(fit.estimate),
    "effects": lambda fit: effects.effect_rows(fit.estimate, fit.study.confidence),
    "effects_by": lambda fit: interactions.interaction_rows(fit.estimate, fit.study.confidence)[0],
    "effect_tests": lambda fit: interactions.interaction_rows(fit.estimate, fit.study.confidence)[1],
    "shape_tests": lambda fit: shapes.shape_rows(fit.estimate),
    "pairwise": lambda fit: pairwise.pairwise_rows(fit.estimate, fit.study.confidence),
    "predictions": lambda fit: profiles.profile_rows(fit.estimate, fit.study.profiles, fit.study.confidence),
    "curves": lambda fit: profiles.curve_rows(fit.estimate, fit.study.confidence),
    "classification": lambda fit: calibration.class_rows(fit.estimate)[0],
    "shares": _shares,
    "anova": lambda fit: anova.anova_rows(fit.estimate),
    "residuals": lambda fit: calibration.residual_rows(fit.estimate)[0],
    "diagnostics": lambda fit: calibration.residual_rows(fit.estimate)[1],
    "contrasts": lambda fit: nominal.contrast_rows(fit.estimate, fit.study.confidence),
    "merge_tests": lambda fit: nominal.merge_test_rows(fit.estimate),
    "iia": lambda fit: nominal.iia_rows(fit.estimate),
    "variances": lambda fit: _random(fit).variance_rows(),
    "correlations": lambda fit: _random(fit).correlation_rows(),
    "partition": lambda fit: _random(fit).partition_rows(),
    "coverage": lambda fit: _random(fit).coverage_rows(),
    "level_tests": lambda fit: random_part.level_test_rows(fit.estimate),
    "group_effects": lambda fit: _random(fit).group_effect_rows(),
}
