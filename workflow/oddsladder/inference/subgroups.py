"""Whether a term is the same in all subgroups."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from oddsladder.core.arrays import Array, chunks, rows_per_chunk, spreads_of
from oddsladder.core.significance import Test, f_test
from oddsladder.data.design import Design, ScoreChunks
from oddsladder.data.recomputing import ancestors
from oddsladder.data.terms import Term
from oddsladder.engine.bases import basis_of
from oddsladder.engine.model import Model
from oddsladder.inference.coefficients import natural, shown_places
from oddsladder.inference.prediction.derived import movers
from oddsladder.inference.variance.estimator import Inferred
from oddsladder.inference.variance.pooling import Fits, estimate
from oddsladder.inference.variance.reference import Reference
from oddsladder.results.tables import ALL_TERMS, Row

_MOST_COEFFICIENTS, _FEWEST_DEGREES = 3_000, 4


@dataclass(frozen=True)
class Subgroup:
    fit: Fits
    found: Inferred
    positions: Array  # of its units, among the whole sample's
    influences: Array | None  # (coefficients, its units), where subgroups are not independent


def _units(model: Model) -> Array:
    return model.sample.rows[model.units_in_sample]


def _as_main(fit: Fits, whole: Model) -> Fits:
    """With the main fit's slopes free. A subgroup's own search frees what looks unequal, which would bias the test."""
    if not whole.spec.searches or fit.model.freeing_as(whole).free == fit.model.free:
        return fit
    return estimate([each.model.freeing_as(whole) for each in fit.fits])


def _outcome_contrast(model: Model) -> object:
    """What a slope is of, where that can change with the levels that occur."""
    if model.spec.kind.is_two_level:
        return model.labels[0]
    equations = {model.equations[index].label for index in model.main}
    return set(model.labels) - equations if model.spec.kind.outcome == "nominal" else None


def _joining_design(whole: Model, positions: list[Array]) -> Design | None:
    """The design, or the outermost groups as one, if it ties the subgroups' estimates to each other."""
    design = whole.design
    if whole.random and not whole.random.is_crossed and design.cluster is None:
        cluster = np.empty(design.size, dtype=np.intp)
        cluster[whole.rows.order] = whole.random.levels[0].groups
        design = replace(design, cluster=cluster)
    if design.spec.is_survey or design.cluster is None:
        return design if design.spec.is_survey else None
    held = np.concatenate([np.unique(design.cluster[own]) for own in positions])
    return design if len(np.unique(held)) < len(held) else None


def subgroup_test_rows(whole: Model, fits: list[Fits]) -> list[Row]:
    """`whole` is the main analysis's model. A subgroup whose fit is unsound, or means something else, is left out."""
    fits = [_as_main(fit, whole) for fit in fits if _outcome_contrast(fit.model) == _outcome_contrast(whole)]
    fits = [fit for fit in fits if fit.solution.status in ("ok", "boundary")]
    if not fits:
        return []
    position = np.zeros(whole.sample.rows.max() + 1, dtype=np.intp)
    position[_units(whole)] = np.arange(whole.design.size)
    positions = [position[_units(fit.model)] for fit in fits]
    design, subgroups = _joining_design(whole, positions), []
    for fit, own in zip(fits, positions, strict=True):
        found, influences = fit.quantity(natural), None
        if design:
            influences = np.zeros((len(found.values), len(own)))
            for rows, chunk in fit.fits[0].influences(natural):
                influences[:, rows] = chunk
        subgroups.append(Subgroup(fit, found, own, influences))
    own_design = fits[0].model.design.spec
    has_design = own_design.is_sandwich and own_design.cluster == whole.design.spec.cluster
    reference = Reference.of(whole.design) if has_design else Reference()
    terms = dict.fromkeys(column.term for fit in fits for column in fit.model.columns[1:])
    tested, variables = {term.name: [term] for term in terms}, whole.sample.variables
    for name in movers(whole):
        holding = [
            term for term in terms if any(name in {each, *ancestors(each, variables)} for each in term.variables)
        ]
        tested |= {ALL_TERMS.format(name): holding} if len(holding) > 1 else {}
    return [{"term": name, **_test(each, whole, subgroups, design, reference)} for name, each in tested.items()]


def _references(model: Model, term: Term, among: Model) -> list[int | None]:
    """The levels that this term's coefficients are stated against, or at."""
    holders = dict.fromkeys(column.term for column in among.columns if column.term.key >= term.key)
    return [basis_of(factor, model.sample.variables).reference() for each in holders for factor in each.factors]


def _test(
    terms: list[Term], whole: Model, subgroups: list[Subgroup], design: Design | None, reference: Reference
) -> Row:
    parts: list[tuple[Subgroup, list[int]]] = []
    first: dict[tuple[object, ...], int] = {}
    keys = {term.key for term in terms}
    pairs, size = dict[tuple[int, int], None](), 0
    for subgroup in subgroups:
        model, errors, by_slot = subgroup.fit.model, subgroup.found.errors, dict[int, tuple[int, int]]()
        if _degrees(subgroup) < _FEWEST_DEGREES:
            continue
        if any(_references(model, term, model) != _references(whole, term, model) for term in terms):
            continue
        for row, (index, at) in enumerate(shown_places(model)):
            if model.columns[at].term.key in keys and errors[row] > 0:
                place = by_slot.setdefault(int(model.slots[index, at]), (size + len(by_slot), row))[0]
                equation = "" if at in model.parallel and index in model.main else model.equations[index].label
                name = (equation, model.columns[at].term.key, model.columns[at].level)
                if first.setdefault(name, place) != place:
                    pairs[place, first[name]] = None
        if by_slot:
            parts.append((subgroup, [row for _, row in by_slot.values()]))
            size += len(by_slot)
    if not pairs or size > _MOST_COEFFICIENTS:
        reason = "Under two subgroups have an estimate to compare."
        if pairs:
            reason = f"It has over {_MOST_COEFFICIENTS:,} coefficients in all."
        return Test(reason=reason).row() | {"subgroups": len(parts)}
    values = np.concatenate([subgroup.found.values[rows] for subgroup, rows in parts])
    own = [subgroup.found[rows].covariance for subgroup, rows in parts]
    covariance = block_diag(*own) if design is None else _joint_covariance(parts, own, design)
    later, earlier = np.transpose(list(pairs))
    across = covariance[later] - covariance[earlier]
    variance, degrees = across[:, later] - across[:, earlier], [_degrees(subgroup) for subgroup, _ in parts]
    is_welch = design is None and min(degrees) < np.inf
    test = (Reference() if is_welch else reference).wald(values[later] - values[earlier], variance)
    if is_welch and test.exists:
        contrasts = np.eye(size)[later] - np.eye(size)[earlier]
        test = _welch(test.statistic, len(later), contrasts.T @ np.linalg.solve(variance, contrasts), own, degrees)
    return test.row() | {"subgroups": len(parts)}


def _degrees(subgroup: Subgroup) -> float:
    """On which its own variance is estimated."""
    return subgroup.found.reference.df or np.inf


def _welch(wald: float, count: int, weights: Array, covariances: list[Array], degrees: list[float]) -> Test:
    """Johansen's F, which allows for each subgroup's variance being estimated from its own few rows or clusters."""
    noise, start = 0.0, 0
    for covariance, df in zip(covariances, degrees, strict=True):
        span = slice(start, start := start + len(covariance))
        share = covariance @ weights[span, span]
        noise += float((share * share.T).sum() + np.trace(share) ** 2) / (2 * df)
    divisor = count + 2 * noise - 6 * noise / (count + 2)
    return f_test(wald / divisor, count, count * (count + 2) / (3 * max(noise, 1e-12)))


def _power(covariance: Array, power: float) -> Array:
    """A root of it, or of its inverse, that does not depend on the coefficients' units."""
    spread = spreads_of(covariance)
    values, vectors = np.linalg.eigh(covariance / spread / spread[:, None])
    root = (vectors * np.where(values > 1e-10, np.maximum(values, 1e-10) ** power, 0)) @ vectors.T
    return np.asarray(spread[:, None] * root if power > 0 else root / spread)


def _joint_covariance(parts: list[tuple[Subgroup, list[int]]], own: list[Array], design: Design) -> Array:
    """Each fit's own covariance, joined by the correlations that the design gives their stacked influences."""
    ends = np.cumsum([0, *map(len, own)])
    spans, size = [slice(start, stop) for start, stop in pairwise(ends)], int(ends[-1])

    def stacked() -> ScoreChunks:
        for (subgroup, rows), span in zip(parts, spans, strict=True):
            assert subgroup.influences is not None
            for chunk in chunks(0, len(subgroup.positions), rows_per_chunk(size)):
                scores = np.zeros((size, chunk.stop - chunk.start))
                scores[span] = subgroup.influences[rows, chunk]
                yield subgroup.positions[chunk], scores

    sandwich = design.variance_of_total(stacked(), size)
    turn = block_diag(
        *(_power(each, 0.5) @ _power(sandwich[span, span], -0.5) for each, span in zip(own, spans, strict=True))
    )
    covariance = turn @ sandwich @ turn.T
    for each, span in zip(own, spans, strict=True):
        covariance[span, span] = each
    return np.asarray(covariance)
