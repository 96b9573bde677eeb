"""The contents of fit.json: a fit's status, size, statistics and form."""

import math
from dataclasses import asdict
from itertools import combinations

import numpy as np

from oddsladder.core.markers import OFFERED
from oddsladder.core.significance import Test, chi_square
from oddsladder.data.recomputing import ancestors, sources
from oddsladder.data.terms import Factor, Term, parse_terms
from oddsladder.data.variable import Variable
from oddsladder.engine.columns import Column
from oddsladder.engine.likelihood import likelihood_of
from oddsladder.engine.model import Model
from oddsladder.engine.multilevel.integrator import integrator_of
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import solve, without_slopes
from oddsladder.families.kind import Subject
from oddsladder.inference.coefficients import all_slopes_test, far_scale_means
from oddsladder.inference.parallel_lines.search import written_free
from oddsladder.inference.variance.estimator import Estimate
from oddsladder.inference.variance.pooling import Fits
from oddsladder.results.reasons import in_words
from oddsladder.results.tables import Row
from oddsladder.spec.schema import ModelSpec

_PRIORS = {None: "", "cauchy": " with a Cauchy prior", "firth": " with Firth’s penalty"}
_PRIOR_SOURCES = {"cauchy": "Gelman et al. 2008", "firth": "Firth 1993"}


def _title(spec: ModelSpec) -> str:
    return f"{'multilevel ' if spec.random else ''}{spec.kind.title(spec)} model{_PRIORS[spec.prior]}"


def _formula(model: Model) -> str:
    spec, subject = model.spec, Subject(model.outcome.name, list(model.labels), has_free_slopes=bool(model.free))
    if not spec.random:
        return spec.kind.formula(spec, subject, "")
    return f"{spec.kind.formula(spec, subject, ' + u')}; u is the normal random effects of {', '.join(spec.random)}"


def summarise(fitted: Fits) -> Row:
    model, spec, solution, design = fitted.model, fitted.model.spec, fitted.solution, fitted.model.design
    n = design.n
    if OFFERED in model.inputs:
        n = round(float((model.inputs[OFFERED] * (1 if design.frequency is None else design.frequency)).sum()))
    summary: Row = {
        "family": spec.family,
        "title": _title(spec),
        "source": _PRIOR_SOURCES[spec.prior] if spec.prior else spec.kind.source(spec),
        "status": solution.status,
        "reason": in_words(solution.reasons, spec),
        "reasons": [asdict(reason) for reason in solution.reasons],
        "n": n,
        "cases": design.n if spec.alternative else None,
        "sets": _sets(model),
        **dict.fromkeys(("loglik", "aic", "bic", "pseudo_r2", "model_test", "parameters")),
        "imputations": len(fitted.fits) if len(fitted.fits) > 1 else None,
        "outcome": spec.outcome,
        "alternative": spec.alternative,
        "outcomes": list(model.labels),
        "levels": list(model.levels),
        "base": base_level(model),
        "above": _above(model),
        "zeros": spec.zeros,
        "prior": spec.prior,
        "formula": _formula(model),
        "ratio": spec.kind.ratio(spec, model.outcome.is_zero_one),
        "intervals": "profile" if spec.is_profiled else "wald",
        "crossing": spec.crossing,
        "slopes_at": {model.columns[column].written: mean for column, mean in far_scale_means(model).items()},
        "rows": model.sample.fingerprint,
        "design": design.describe(),
        "predictors": _predictors(spec, model),
        "terms": _terms(model),
        "omitted": list(model.omitted),
        "crossing_rows": solution.crossing_rows,
        "free": written_free(model) if "free" in spec.kind.keys else None,
        "random": _random(fitted),
        "not_comparable": fitted.likelihood_objection,
    }
    return summary | (_statistics(fitted, n) | {"form": _form(model, solution)} if solution.exists else {})


def _statistics(fitted: Fits, n: int) -> Row:
    model, design = fitted.model, fitted.model.design
    loglik, null = fitted.solution.loglik, _null_loglik(model) if len(fitted.fits) == 1 else None
    statistics: Row = {"loglik": None if math.isnan(loglik) else loglik * design.weight_scale, "parameters": model.size}
    if not fitted.likelihood_objection:
        statistics |= {"aic": 2 * (model.size - loglik), "bic": model.size * math.log(n) - 2 * loglik}
    if model.is_least_squares:
        statistics["r2"] = float(np.mean([*map(_r_squared, fitted.fits)]))
    elif null is not None and not design.spec.is_survey:
        statistics["pseudo_r2"] = 1 - loglik / null
    df = model.size - without_slopes(model).size
    if not df:
        kind, test = "", Test(reason="The model has no slopes.")
    elif null is None or fitted.likelihood_objection:
        kind, test = "wald", all_slopes_test(fitted)
    else:
        kind, test = "lr", chi_square(2 * (loglik - null), df)
    return statistics | {"model_test": {"test": kind, **test.row()}}


def _r_squared(fit: Estimate) -> float:
    response, weights = np.asarray(fit.model.rows.response), fit.model.rows.weights
    total = np.average((response - np.average(response, weights=weights)) ** 2, weights=weights)
    return float(1 - fit.model.family.residual_variance(fit.model, fit.theta) / total)


def _null_loglik(model: Model) -> float | None:
    if model.random or model.family.predicts == "mean":
        return None
    if model.spec.is_matched:
        return likelihood_of(model).evaluate(np.zeros(model.size)).value
    if model.family.predicts == "categories" and not (OFFERED in model.inputs and not model.inputs[OFFERED].all()):
        totals = model.rows.totals(len(model.labels))
        return float(totals[totals > 0] @ np.log(totals[totals > 0] / totals.sum()))
    solution = solve(without_slopes(model))
    return solution.loglik if solution.exists else None


def _sets(model: Model) -> int | None:
    if not model.spec.is_matched:
        return None
    first, frequency = np.unique(np.asarray(model.rows.response), return_index=True)[1], model.design.frequency
    return len(first) if frequency is None else round(frequency[model.rows.order[first]].sum())


def base_level(model: Model) -> str | None:
    if model.spec.kind.outcome != "nominal":
        return None
    return next(label for label in model.labels if label not in [model.equations[index].label for index in model.main])


def _above(model: Model) -> str | None:
    """The level that a two-level model splits at, where several lie above it."""
    if not model.spec.kind.is_two_level or model.labels[-1] in model.levels:
        return None
    above = model.spec.above
    return model.levels[0] if above is None else model.outcome.levels[model.outcome.find_level(above)].label


def _described(term: Term, variables: dict[str, Variable]) -> Row:
    def labelled(factor: Factor) -> str:
        if factor.splined:
            return f"{labelled(factor.splined)} (spline)"
        return variables[factor.text].label if factor.is_column else factor.text

    label = " × ".join(map(labelled, term.factors))
    row: Row = {
        "term": term.name,
        "label": label,
        "variables": list(term.variables),
        "made_from": sorted({each for name in term.variables for each in ancestors(name, variables)}),
        "kind": "number",
        "reference": None,
    }
    row["knots"] = [list(factor.knots) for factor in term.factors if factor.splined]
    if len(term.factors) > 1 or row["knots"]:
        return row | {"kind": "interaction" if len(term.factors) > 1 else "spline"}
    variable = variables[term.factors[0].text] if term.factors[0].is_column else None
    if variable and variable.levels:
        reference = variable.levels[variable.reference_among(variable.occurring())]
        return row | {"kind": "factor", "reference": reference.label}
    return row | {"kind": "indicator"} if variable and variable.is_zero_one else row


def _predictors(spec: ModelSpec, model: Model) -> list[str]:
    """What the model adjusts for, spelt so that a:b and b:a are one term."""
    terms = parse_terms([*(spec.predictors or ()), *spec.case_predictors], model.sample.variables)
    return sorted({":".join(sorted(factor.text for factor in term.factors)) for term in terms})


def _terms(model: Model) -> list[Row]:
    """How to show each term: its label, its reference level, and whether it stands alone."""
    variables, terms = model.sample.variables, list(dict.fromkeys(column.term for column in model.columns[1:]))

    roots = [{root for name in term.variables for root in sources(name, variables)} for term in terms]
    described = [_described(term, variables) for term in terms]
    for row, own in zip(described, roots, strict=True):
        row["stands_alone"] = sum(bool(own & other) for other in roots) == 1 and not row["knots"]
    return described


def _random(fitted: Fits) -> Row | None:
    model, points = fitted.model, fitted.solution.points
    if model.random is None:
        return None
    levels = []
    for level in model.random.levels:
        sizes = np.bincount(level.groups, model.rows.weights)
        spread = {"smallest": round(sizes.min()), "mean": sizes.mean(), "largest": round(sizes.max())}
        levels.append({"group": level.name, "groups": level.count, "shares_ids": level.shares_ids, **spread})
    fitting = {"method": integrator_of(model).method(points), "points": points, "settled": fitted.solution.is_settled}
    return fitting | {"levels": levels, "crossed": model.random.is_crossed}


def _form(model: Model, solution: Solution) -> Row:
    """A model is nested in one with the same `likelihood`, all of its `parts`, and nothing else `tied`."""
    spec, family = model.spec, model.family

    def sorted_name(column: Column) -> str:
        """So that a:b and b:a are one column, and a spline's linear part is its variable."""
        picked = list(zip(column.term.factors, column.picks, column.labels, strict=True))
        term = sorted((factor.splined or factor).text if pick == 0 else factor.text for factor, pick, _ in picked)
        level = sorted(label for factor, pick, label in picked if label and not (factor.splined and pick == 0))
        return f"{':'.join(term)}[{':'.join(level)}]"

    parts = set()
    for equation in model.equations:
        role = "variance dispersion" if equation.role == "dispersion" else equation.role
        parts |= {f"{role} {sorted_name(model.columns[column])}" for column in equation.columns}
    if spec.kind.outcome != "nominal":
        parts |= {f"free {model.columns[column].written}" for column in model.free}
    for grouping in model.random.levels if model.random else ():
        # An identifier that is read afresh in each outer group is not the grouping that it would be by itself.
        name = f"{grouping.name} within {next(iter(spec.random))}" if grouping.shares_ids else grouping.name
        parts |= {f"variance {name} {model.columns[column].written}" for _, column in grouping.effects}
    tied = set()
    for slope in model.slopes if spec.exclude else ():
        zeros = [str(base_level(model)), *(each.label for each in model.equations if slope not in each.columns)]
        tied |= {f"{model.columns[slope].written}: {a} = {b}" for a, b in combinations(sorted(zeros), 2)}
    # Restricted likelihoods are of the residuals, so they compare only between equal fixed parts.
    response = [family.predicts, *model.labels]
    if model.random and integrator_of(model).method(solution.points) == "reml":
        response += sorted(part for part in parts if part.startswith("main"))
    # A rough integral is off by more than two models differ, so it compares only with one that is as rough.
    if solution.is_rough:
        response.append(f"{solution.points} points")
    likelihood = f"{family.name} {spec.exposure}" if spec.exposure else family.name
    return {"likelihood": likelihood, "parts": sorted(parts), "tied": sorted(tied), "response": response}
