"""One section for each model: its reading, table and figures."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.abridged import Abridged
from oddsladder.report.document import Block, Bullets, Figure, Paragraph, Section, folded
from oddsladder.report.model_view import View, views_of
from oddsladder.report.readings import readings
from oddsladder.report.sections import diagnostics, estimates, multilevel, predictions
from oddsladder.report.sections.data import flow_table
from oddsladder.report.sections.interactions import interaction_blocks
from oddsladder.report.sections.parallel_lines import parallel_lines_section, search_blocks
from oddsladder.report.sections.shapes import pairwise_tables, shape_tables
from oddsladder.results.folder import Results
from oddsladder.results.verdicts import held_parallel

# A heading's tag, and its warning.
_TROUBLES = {
    "not_estimable": ("no estimate", "This model could not be estimated."),
    "crossing": ("lines cross", "Do not rely on this model."),
    "boundary": ("boundary", "The estimate is at a limit."),
    "ok": ("", ""),
}
_MANY_MODELS = 20
_BRIEF = (
    "With so many models, figures are kept for those that the findings rest on and those whose coefficients cannot "
    "be read alone. The others' predictions, marginal effects and checks are in the result files."
)


def model_key(name: str) -> str:
    return f"model:{name}"


def models_section(results: Results, leading: list[str]) -> Section:
    """The findings rest on the `leading` models. The predictions of the first are unfolded."""
    is_one_of_many = len(results.models) > _MANY_MODELS
    blocks: list[Block] = [Paragraph(_BRIEF, "note")] if is_one_of_many else []
    for name, view in zip(results.models, views_of(results), strict=True):
        title = view.short_name if view.own_label else numbers.sentence(view.title)
        own = _model_blocks(view, name in leading[:1], is_one_of_many and name not in leading)
        blocks.append(Section(model_key(name), title, own, _TROUBLES[view.fit["status"]][0]))
        blocks += parallel_lines_section(view, f"parallel:{name}")
    return Section("models", "Models", blocks)


def _preamble(view: View) -> list[Block]:
    fit, again = view.fit, "" if view.listed == view.name else ", refitted so that its lines do not cross"
    blocks: list[Block] = [
        Paragraph(f"This is the model “{view.listed}”{again}. {view.kind.introduction(view.subject)}"),
        *multilevel.structure_paragraphs(view),
    ]
    if warning := _TROUBLES[fit["status"]][1]:
        blocks.append(Paragraph(f"{warning} {fit['reason']}", "warning"))
    if fit["omitted"]:
        parts = {"": "", "scale": " in the scale", "zero": " in the zero part"}
        columns = (
            f"{view.column_label(row['term'], row['level'])}{parts[row['equation']]} ({row['reason']})"
            for row in fit["omitted"]
        )
        blocks.append(Paragraph(f"Left out: {series(columns)}.", "note"))
    if fit["slopes_at"]:
        where = series(f"{name} = {numbers.number(mean, least=1)}" for name, mean in fit["slopes_at"].items())
        text = (
            f"Slopes and cuts are stated at the mean of the scale's term ({where}), since zero is far outside the data."
        )
        blocks.append(Paragraph(text, "note"))
    if view.subject.is_risk and fit["design"]["kind"] == "independent" and not fit["random"]:
        text = "Poisson standard errors are too large for an outcome of 0 or 1; “design: {robust: true}” corrects them."
        blocks.append(Paragraph(text, "note"))
    if fit["prior"] == "cauchy":
        text = "These are posterior modes under a Cauchy(0, 2.5) prior on each slope."
        blocks.append(Paragraph(f"{text} Unlike the other fits, they depend on the predictors' units.", "note"))
    source = view.source("data/sample")
    flow, shared = view.results.table(source), view.results.table("data/sample.csv")
    if flow and flow != shared:
        gap = 0 if view.results.smallest_cell else flow[-1]["remaining"] - shared[-1]["remaining"]
        own = f"{numbers.plural(abs(gap), 'row')} {'more' if gap > 0 else 'fewer'} than the main sample"
        text = (
            f"This model has {own if gap else 'a sample of its own'}, and is compared only with models on the same "
            "rows."
        )
        blocks.append(Paragraph(text, "note"))
        blocks += folded("This model's sample", [flow_table(flow, source, f"The sample of the {view.title}")])
    return blocks


def _ordered_twin(view: View) -> View | None:
    """The ordered model that this one relaxes."""
    if view.kind.relaxes is None:
        return None

    wanted = {key: view.fit[key] for key in ("outcome", "rows", "design")}
    wanted |= {"family": view.kind.relaxes, "form": held_parallel(view.fit["form"])}
    others = views_of(view.results)
    return next((other for other in others if all(other.fit.get(key) == wanted[key] for key in wanted)), None)


def _model_blocks(view: View, is_featured: bool, is_brief: bool) -> list[Block]:
    blocks, shown = _preamble(view), Abridged.of(view)
    if not view.exists:
        return blocks
    is_nominal = view.fit["base"] is not None
    # Coefficients that cannot be read alone need their predictions.
    is_brief = is_brief and not is_nominal and all(term["stands_alone"] for term in view.terms.values())
    predicted: list[Block] = []
    if not is_brief:
        predicted += shown.marked(predictions.prediction_blocks(shown), "curves")
        predicted += shown.marked(predictions.effect_blocks(shown), "effects") + interaction_blocks(view)
    blocks += search_blocks(view) if view.kind.can_search else []
    blocks += predicted if is_nominal else []
    blocks += shown.marked(estimates.estimate_tables(shown))
    if view.fit["status"] != "crossing" and (sentences := readings(view, shown.hidden_slopes)):
        blocks += [
            Paragraph("With the other predictors held fixed:" if len(view.terms) > 1 else "In this model:"),
            Bullets(sentences),
        ]
    if is_brief:
        return blocks + [block for block in multilevel.random_blocks(view) if not isinstance(block, Figure)]
    if view.slopes:
        blocks += shown.marked(estimates.estimates_figure(shown, _ordered_twin(view)), "coefficients")
    blocks += multilevel.random_blocks(view) + diagnostics.rootogram_blocks(view) + diagnostics.linear_blocks(view)
    if not is_nominal:
        blocks += predicted if is_featured else folded("Predictions and marginal effects", predicted)
    blocks += folded("Classification against the base rate", diagnostics.classification_blocks(view))
    blocks += folded("Tests of whole terms", shown.marked(estimates.term_tests_table(shown)))
    blocks += folded("Tests of curves and trends", shape_tables(view))
    return (
        blocks + folded("Each pair of levels", pairwise_tables(view)) + shown.marked(diagnostics.nominal_blocks(shown))
    )
