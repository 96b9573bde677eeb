"""Assembles the document in a paper's order."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from oddsladder.core.text import for_shell, series
from oddsladder.report.document import (
    Block,
    Code,
    Details,
    Document,
    Markdown,
    Paragraph,
    Section,
    Table,
    find,
    give_numbers,
    line,
    point_to_tables,
)
from oddsladder.report.figures.canvas import Look, drawing_with
from oddsladder.report.model_view import View
from oddsladder.report.screened import as_shared
from oddsladder.report.sections.comparison import comparison_section
from oddsladder.report.sections.crosstabs import crosstabs_section
from oddsladder.report.sections.data import data_section
from oddsladder.report.sections.imputation import imputation_section
from oddsladder.report.sections.methods import methods_sections
from oddsladder.report.sections.models import model_key, models_section
from oddsladder.report.sections.own_tables import own_tables_section
from oddsladder.report.sections.replication import replication_section
from oddsladder.report.sections.summary import summary_section
from oddsladder.report.sections.variants import variants_section
from oddsladder.results.folder import Results, files_read, outcome_in
from oddsladder.results.tables import Row
from oddsladder.results.verdicts import leading_choices, main_choice
from oddsladder.spec.report_keys import SECTIONS, ReportSpec


def build_body(results: Results, outcome: str, keys: ReportSpec) -> list[Section]:
    """Everything that follows from the results alone, so not the title, the user's text or the manifest."""
    with drawing_with(Look(keys.figures.width * 72 / 25.4, keys.figures.font, keys.figures.colour == "grey")):
        sections = _sections(as_shared(results, keys.smallest_cell), outcome, keys)
    give_numbers(sections, Counter())
    point_to_tables([section for section in sections if section.key not in ("tables", "imputation")])
    return sections


def _sections(results: Results, outcome: str, keys: ReportSpec) -> list[Section]:
    labels = [View(results, name).outcome for name in results.models if results.fit(name)["outcome"] == outcome]
    label = labels[0] if labels else results.label(outcome)
    chosen = main_choice(results, outcome)
    methods, references = methods_sections(results)
    return [
        summary_section(results, outcome),
        data_section(results, label),
        *replication_section(results),
        *own_tables_section(results, keys.tables),
        *imputation_section(results, chosen[0]["model"] if chosen else ""),
        crosstabs_section(results, label),
        methods,
        models_section(results, [choice["model"] for choice, _ in leading_choices(results, outcome)]),
        *comparison_section(results),
        *variants_section(results, outcome),
        references,
    ]


def build_document(results: Results, body: list[Section], manifest: Row, analysis_text: str) -> Document:
    analysis = manifest["analysis"]
    outcome = outcome_in(manifest)
    own_text = {key if key in SECTIONS else model_key(key): text for key, text in analysis["report"]["text"].items()}
    number = 1 + sum(table.number.isdigit() for table in find(body, Table))
    sections = [*body[:-1], _reproducibility(manifest, analysis_text, str(number)), body[-1]]
    for key in ("replication", "tables", "imputation", "comparison", "variants"):
        if key in own_text and all(section.key != key for section in sections):
            sections.insert(-2, Section(key, key.capitalize(), []))
    read = manifest.get("files") or [manifest["data"]]
    files = [each["file"] for each in read if each["file"] != analysis.get("published")]
    return Document(
        title=analysis["title"] or f"An analysis of {results.label(outcome)}",
        subtitle=f"From {series(files, most=4)}, by oddsladder {manifest['packages']['oddsladder']}",
        sections=[_with_text(section, own_text) for section in sections],
    )


def _with_text(section: Section, texts: Mapping[str, str]) -> Section:
    blocks = [_with_text(block, texts) if isinstance(block, Section) else block for block in section.blocks]
    return replace(section, blocks=[Markdown(texts[section.key]), *blocks] if section.key in texts else blocks)


def _reproducibility(manifest: Row, analysis_text: str, number: str) -> Section:
    file = for_shell(manifest["analysis_file"])
    inputs = [line(f"SHA-256 of {each['file']}", each["sha256"]) for each in files_read(manifest)]
    versions = ", ".join(f"{name} {version}" for name, version in manifest["packages"].items())
    lines = [*inputs, line("Seed", str(manifest["seeds"]["analysis"])), line("Versions", versions)]
    notes = ["The manifest also holds the SHA-256 of every result file."]
    blocks: list[Block] = [
        Paragraph(
            "With the same data beside the analysis file, the first command makes this report again, and "
            "the second checks stored results against a fresh run."
        ),
        Code(f"oddsladder run {file}\noddsladder verify {file}"),
        Table("Inputs and software", [line("Item", "Value")], lines, notes, ["manifest.json"], (0, 1), number),
        Details(f"The analysis file, {manifest['analysis_file']}", [Code(analysis_text.strip())]),
    ]
    return Section("reproducibility", "Reproducibility", blocks)
