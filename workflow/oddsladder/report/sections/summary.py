"""The main findings: for each outcome, one story, that of the model to report."""

from oddsladder.core.text import series
from oddsladder.report import numbers
from oddsladder.report.abridged import Abridged
from oddsladder.report.choice import recommendation
from oddsladder.report.document import Block, Bullets, Paragraph, Pointer, Section
from oddsladder.report.findings import finding_blocks
from oddsladder.report.missing_data import missing_data_blocks
from oddsladder.report.model_view import View, views_of
from oddsladder.report.sections.parallel_lines import focus_disagreement, verdict
from oddsladder.report.sections.replication import tally_blocks
from oddsladder.report.variant_readings import variant_readings
from oddsladder.results.folder import Results
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import leading_choices


def summary_section(results: Results, outcome: str) -> Section:
    views, choices = views_of(results), leading_choices(results, outcome)
    blocks, opening = list[Block](), tally_blocks(results)
    primary = results.study["primary"]
    if primary and not View(results, primary).exists:
        text = f"The primary model, the {View(results, primary).title}, has no estimate, so it gives no findings."
        blocks.append(Paragraph(f"{text} {results.fit(primary)['reason']}", "warning"))
        choices = [each for each in choices if results.fit(each[1][0])["outcome"] != results.fit(primary)["outcome"]]
    is_explained = False
    for number, (choice, rivals) in enumerate(choices):
        view = View(results, choice["model"] or rivals[0])
        blocks.append(Paragraph(_opening(view, "Another" if number else "The", bool(choice["model"]))))
        has_splits = len(view.fit["outcomes"]) > 2 and (view.kind.has_cuts or view.kind.has_splits)
        if has_splits and not is_explained:
            blocks.append(Paragraph(_explanation(view)))
            is_explained = True
        if choice["model"]:
            shown = {"estimates": "coefficients", "average effects": "effects", "effects within levels": "effects_by"}
            blocks += [*finding_blocks(view), Pointer({what: view.source(table) for what, table in shown.items()})]
            blocks += Abridged.of(view).note("coefficients", "effects")
        blocks += missing_data_blocks(view) + _grounds(view, choice)
        if not number and choice["model"] and (held := variant_readings(view)):
            blocks += [
                Paragraph("When the analysis is repeated:"),
                Bullets(held),
                Pointer({"variants": "comparison/variants.csv"}),
            ]
    if not blocks:
        blocks.append(Paragraph(_opening(views[0], "The", False)))
    for status, fault in (
        ("not_estimable", "No estimate exists, or none was reached, for"),
        ("crossing", "Lines cross, giving some rows a negative probability, in the plain fit of"),
    ):
        if names := [f"the {each.title}" for each in views if each.fit["status"] == status]:
            text = f"{fault} {series(names)}, and no finding rests on {'it' if len(names) == 1 else 'them'}."
            blocks.append(Paragraph(f"{text} The reason is under Models.", "warning"))
    return Section("summary", "Main findings", opening + blocks)


def _opening(view: View, article: str, is_reported: bool) -> str:
    fit = view.fit
    size = numbers.plural(fit["cases"], "case") if fit["cases"] else numbers.plural(fit["n"], "observation")
    if fit["random"]:
        outermost = fit["random"]["levels"][0]
        size += f" in {numbers.count(outermost['groups'])} groups of {view.results.label(outermost['group'])}"
        for level in fit["random"]["levels"][1:] if fit["random"].get("crossed") else ():
            size += f", crossed with {numbers.count(level['groups'])} of {view.results.label(level['group'])}"
    elif fit.get("sets"):
        size += f" in {numbers.count(fit['sets'])} matched sets"
    elif fit["design"]["kind"] == "clustered":
        size += f" in {numbers.count(fit['design']['clusters'])} clusters"
    levels = [f"“{level}”" for level in fit["levels"]]
    scale = f", with the levels {series(levels)}" if levels else ""
    if levels and view.kind.outcome == "ordinal":
        scale = f", ordered from lowest to highest as {series(levels, most=99)}"
    weighted = ", with sampling weights" if fit["design"]["weight"] else ""
    basis = f"The findings rest on the {view.title} of {size}{weighted}." if is_reported else f"It has {size}."
    return f"{article} outcome is {view.outcome}{scale}. {basis}"


def _explanation(view: View) -> str:
    measure, levels = view.measure, view.fit["outcomes"]
    text = (
        f"The scale can be divided between any two neighbouring levels, and each such division is called a split. "
        f"Lines are parallel{' (the odds are proportional)' if view.as_ratio else ''} when a predictor has the same "
        f"{measure} at every split."
    )
    return f"{text} {'A ratio above 1' if view.as_ratio else 'A positive coefficient'} points towards “{levels[-1]}”."


def _grounds(view: View, choice: Row) -> list[Block]:
    """Why this model, after what it found."""
    name = choice["ordered"] or (view.name if view.table("parallel_lines") else "")
    tested, sentences = View(view.results, name), []
    if name and len(tested.fit["outcomes"]) > 2:
        sentences += [verdict(tested), *focus_disagreement(tested, view)]
    sentences += recommendation(view.results, choice)
    if choice["model"] and view.fit["status"] == "boundary":
        sentences.append(view.fit["reason"])
    sources = {"tests of parallel lines": tested.source("parallel_lines"), "fit of the models": "comparison/models.csv"}
    return [Paragraph(" ".join(sentences)), Pointer(sources)] if sentences else []
