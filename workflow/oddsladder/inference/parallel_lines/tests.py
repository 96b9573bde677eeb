"""Brant, Wald, likelihood-ratio and score tests of parallel lines, overall and by term."""

import numpy as np

from oddsladder.core.arrays import Array
from oddsladder.core.markers import ALL
from oddsladder.core.progress import counted
from oddsladder.core.significance import Test, chi_square
from oddsladder.engine.model import Model
from oddsladder.engine.newton import Point
from oddsladder.engine.solution import Solution
from oddsladder.engine.solve import loglik_near, nested_start, solve
from oddsladder.inference.parallel_lines import score
from oddsladder.inference.parallel_lines.brant import separate_fits
from oddsladder.inference.parallel_lines.search import all_free, slope_differences
from oddsladder.inference.variance.estimator import Estimate, Inferred
from oddsladder.inference.variance.pooling import Fits, pooled
from oddsladder.inference.variance.reference import working_test
from oddsladder.results.reasons import as_cells
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import BOOTSTRAP, RAO_SCOTT, TESTS

Groups = dict[tuple[str, str], list[int]]
_FEWEST_DF, _ROWS_EACH = 10, 80
_CROSSING = "It rests on a fit whose lines cross."
_LIBERAL = "Under a design, or with few rows for each slope, the Wald test of all slopes can reject too often."
_UNCORRECTED = "With a plain sandwich variance this test rejects too often."


def parallel_lines_rows(fitted: Fits, seed: int) -> list[Row]:
    model = fitted.model
    if objection := _objection(fitted):
        return [_row(test, (ALL, ""), Test(reason=objection)) for test in TESTS]
    groups: Groups = {(ALL, ""): model.slopes}
    for term, columns in model.by_term(model.slopes).items():
        groups[term, ""] = columns
        groups |= {
            (term, model.columns[column].level): [column] for column in columns if not model.columns[column].is_spline
        }
    if model.random:
        full = fitted.each(_generalized)
        brant = [_row("brant", (ALL, ""), Test(reason="Separate binary fits would leave out the random effects."))]
    else:
        full = all_free([fit.model for fit in fitted.fits])
        separate = [separate_fits(fit.model, fit.solution) for fit in full.fits]
        brant = _wald_rows(
            "brant", groups, pooled([fit for fit, _ in separate]), [modelled for _, modelled in separate]
        )
    widened = [score.Widened.of(fit.model, fit.theta, fit.solution.points) for fit in fitted.fits]
    rows = [
        *_score_rows(fitted, widened, groups, seed),
        *brant,
        *_wald_rows("wald", groups, full, [fit.solution.inverse_information() for fit in full.fits]),
        *_lr_rows(fitted, full, widened[0], groups),
    ]
    if score.has_thin_level(model):
        thin = "A level is thin for so many slopes, so the chi-square reference rejects too often."
        rows = [
            row | {"caution": row["caution"] or thin} if row["reference"] not in ("", BOOTSTRAP) else row
            for row in rows
        ]
    return rows


def _generalized(fit: Estimate) -> Estimate:
    general = fit.model.freeing(fit.model.slopes)
    return Estimate.of(general, solve(general, [general.embedding(fit.model) @ fit.theta], fit.solution.points))


def _objection(fitted: Fits) -> str:
    model = fitted.model
    objections = {
        "The ordered model has no estimate.": not fitted.solution.exists,
        "With two levels there is one split, and nothing to be parallel to.": len(model.labels) < 3,
        "The model has no slopes.": not model.slopes,
        "The tests are for maximum-likelihood fits; add an ordered model without `prior`.": model.spec.prior,
        "A scale model already lets slopes differ; add an ordered model without `scale`.": model.spec.scale,
    }
    return next((objection for objection, holds in objections.items() if holds), "")


def _row(name: str, group: tuple[str, str], test: Test, caution: str = "", reference: str = "") -> Row:
    reference = "" if not test.exists else reference or ("chi-square" if test.df2 is None else "F")
    return {"test": name, "term": group[0], "level": group[1], **test.row(), "reference": reference, "caution": caution}


def _score_rows(fitted: Fits, widened: list[score.Widened], groups: Groups, seed: int) -> list[Row]:
    model = fitted.model
    found = score.score_of(widened)
    tests = [found.test(columns) for columns in groups.values()]
    if not tests[0].exists and not model.design.spec.is_sandwich and model.random is None:
        # The observed information of the wider model need not be positive definite here; the outer product is.
        found = score.score_of(widened, is_outer_product=True)
        tests = [found.test(columns) for columns in groups.values()]
    rows = [
        _row("score", group, test, reference=RAO_SCOTT if score.needs_working_test(model, columns) else "")
        for (group, columns), test in zip(groups.items(), tests, strict=True)
    ]
    if found.modelled is not None and model.design.rank < _FEWEST_DF:
        few = "With so few clusters the score test of one term can reject too often."
        rows[1:] = [row | {"caution": few} if row["reference"] else row for row in rows[1:]]
    if found.by_cluster is not None:
        rows = [row | {"reference": row["reference"] and "scaled chi-square"} for row in rows]
    if tests[0].exists and score.needs_bootstrap(model):
        p_values = score.bootstrap_p_values(fitted.fits[0], widened, list(groups.values()), seed)
        for row, p_value in zip(rows, p_values, strict=True):
            if row["reference"] and p_value == p_value:
                row |= {"p_value": p_value, "reference": BOOTSTRAP}
    return rows


def _no_estimate(name: str, group: tuple[str, str], what: str, solution: Solution, model: Model) -> Row:
    return _row(name, group, Test()) | as_cells(f"{what} no estimate.", solution.reasons, model.spec)


def _wald_rows(name: str, groups: Groups, wider: Fits, modelled: list[Array]) -> list[Row]:
    if not wider.solution.exists:
        what = "A split's own binary fit has" if name == "brant" else "The generalized model has"
        return [_no_estimate(name, (ALL, ""), what, wider.solution, wider.model)]
    caution = _CROSSING if wider.solution.status == "crossing" else ""
    design, rows, plain = wider.model.design, [], np.mean(modelled, axis=0)
    for group, columns in groups.items():
        found, own = slope_differences(wider, columns), caution
        is_liberal = design.spec.is_sandwich or design.n < _ROWS_EACH * len(found.values)
        if name == "wald" and group[0] == ALL and is_liberal:
            own = own or _LIBERAL
        if score.needs_working_test(wider.model, columns):
            variance = Inferred(found.values, found.jacobian, plain, found.reference).covariance
            test = working_test(found.values, variance, found.covariance, design.rank)
            rows.append(_row(name, group, test, own, RAO_SCOTT))
        else:
            is_plain = design.spec.is_sandwich and (len(columns) > 1 or not design.spec.is_survey)
            rows.append(_row(name, group, found.test(), own or (_UNCORRECTED if is_plain else "")))
    return rows


def _lr_rows(fitted: Fits, full: Fits, at: score.Widened, groups: Groups) -> list[Row]:
    """Each term is freed alone, with the others parallel."""
    if fitted.likelihood_objection:
        return [_row("lr", (ALL, ""), Test(reason=fitted.likelihood_objection))]
    rows = []
    for group in counted([group for group in groups if not group[1]], "likelihood-ratio tests"):
        wider = fitted.model.freeing(groups[group])
        solution = full.solution if wider.free == full.model.free else _refit(fitted.fits[0], full.fits[0], at, wider)
        if not solution.exists:
            rows.append(_no_estimate("lr", group, "With these slopes free, the model has", solution, wider))
            continue
        test = chi_square(2 * (solution.loglik - fitted.solution.loglik), wider.size - fitted.model.size)
        rows.append(_row("lr", group, test, _CROSSING if solution.status == "crossing" else ""))
    return rows


def _refit(fitted: Estimate, full: Estimate, at: score.Widened, wider: Model) -> Solution:
    starts = [wider.embedding(fitted.model) @ fitted.theta]
    if fitted.solution.status == "ok" and wider.spec.crossing == "allow":
        embedding, information = at.general.embedding(wider), np.asarray(at.point.information)
        point = Point(at.point.value, embedding.summed(at.point.gradient), embedding.within(information))
        if solution := loglik_near(wider, starts[0], point, at.points):
            return solution
    if full.solution.exists:
        # The full fit's quadratic form says how far freeing these slopes moves the ordered estimates.
        freed, held = (nested_start(full.model, full.solution, each) for each in (wider, fitted.model))
        starts.insert(0, starts[0] + freed - wider.embedding(fitted.model) @ held)
    # Only the log likelihood is wanted, and its error is of the order of the tolerance cubed.
    return solve(wider, starts, fitted.solution.points, tolerance=1e-3)
