"""The methods that were really used, and their references."""

from collections.abc import Iterator
from pathlib import Path

from oddsladder.core.text import series
from oddsladder.data.design import FEW_CLUSTERS
from oddsladder.report.document import Block, Bullets, Paragraph, Section
from oddsladder.report.model_view import View, views_of
from oddsladder.report.readings import is_randomised, with_many_slopes
from oddsladder.report.sections.multilevel import method_phrase
from oddsladder.results.folder import Results
from oddsladder.results.reasons import SEPARATED
from oddsladder.results.verdicts import BOOTSTRAP, FEW_EQUATIONS, RAO_SCOTT

_SOURCES = {"reml": " (Patterson and Thompson 1971)", "ml": ""}
_REPLICATES = {
    "brr": "balanced repeated replication",
    "fay": "Fay’s method",
    "jackknife": "the jackknife",
    "bootstrap": "the bootstrap",
    "sdr": "successive differences",
}


def methods_sections(results: Results) -> tuple[Section, Section]:
    views = views_of(results)
    parts = (_models(views), _designs(views), _tests(results, views), _variants(results, views), _interpretation(views))
    texts = [text for part in parts if (text := " ".join(dict.fromkeys(part)))]
    known = Path(__file__).with_name("references.txt").read_text(encoding="utf-8").splitlines()
    pairs = (line.split(" | ") for line in known)
    cited = [reference for key, reference in pairs if any(f"({key})" in text for text in texts)]
    blocks: list[Block] = [*map(Paragraph, texts)]
    return Section("methods", "Methods", blocks), Section("references", "References", [Bullets(cited)])


def _models(views: list[View]) -> Iterator[str]:
    sources = {view.fit["title"]: view.fit["source"] for view in views}
    cited = [f"the {title} ({source})" if source else f"the {title}" for title, source in sources.items()]
    if count := max(view.fit.get("imputations") or 0 for view in views):
        yield f"We fitted {series(cited, most=99)} to each of {count} completed data sets."
        if views[0].results.table("imputation/chains.csv") or not views[0].results.table("imputation/holes.csv"):
            yield (
                "They were made by chained equations. Each variable was predicted from the others, the outcome, the "
                "models' interactions and the design; derived variables were computed again from their imputed sources."
            )
        yield (
            "Estimates were pooled by Rubin's rules, with Barnard and Rubin's degrees of freedom, and joint tests by "
            "the D1 statistic. Any search was run once, on the pooled tests."
        )
    else:
        yield f"We fitted {series(cited, most=99)}, on the rows that were complete on the outcome and predictors."
    yield (
        "Estimates are by maximum likelihood unless a model's section says otherwise, and each table states its "
        "model's formula."
    )
    if any(view.kind.has_cuts or view.kind.has_splits for view in views):
        yield "In every ordinal model a positive slope means a higher outcome."
    if any(term.get("knots") for view in views for term in view.terms.values()):
        yield "Splines are restricted cubic splines, which are straight beyond their outer knots."
    for view in views:
        if (random := view.fit["random"]) and view.exists:
            source = "" if random.get("crossed") else _SOURCES.get(random["method"], " (Pinheiro and Chao 2006)")
            yield f"The {view.title} has normal random effects, and was fitted by {method_phrase(random)}{source}."
        if any(reason["code"] in SEPARATED for reason in view.fit["reasons"]):
            yield "Whether a finite estimate exists was decided by linear programming (Albert and Anderson 1984)."


def _designs(views: list[View]) -> Iterator[str]:
    for view in views:
        design = view.fit["design"]
        is_common = all(other.fit["design"] == design for other in views)
        scope = "Standard errors" if is_common else f"For the {view.title}, standard errors"
        if replicates := design.get("replicates"):
            rho = f", with rho {replicates['rho']:g}" if replicates["rho"] is not None else ""
            yield (
                f"{scope} are from refitting with each of {len(replicates['columns'])} replicate weights "
                f"({_REPLICATES[replicates['method']]}{rho}), around the estimate weighted by {design['weight']}, "
                "with t and "
                f"adjusted Wald F tests on {design['df']} degrees of freedom."
            )
        elif design["kind"] == "survey":
            parts = {
                "weighted by": design["weight"],
                "stratified by": design["strata"],
                "clustered on": series(
                    [*filter(None, [design["cluster"]]), *design.get("later_stages", ())], "and then"
                ),
                "with finite populations of size": series(design.get("population", ())),
            }
            described = series(f"{words} {name}" for words, name in parts.items() if name)
            yield (
                f"{scope} are linearised for a survey {described} (Binder 1983), with t and adjusted Wald F tests on "
                f"{design['df']} design degrees of freedom."
            )
        else:
            yield {
                "independent": f"{scope} are model-based, from the observed information.",
                "robust": f"{scope} are robust (White 1982).",
                "clustered": (
                    f"{scope} allow for {design['clusters']} clusters of {design['cluster']} (Liang and Zeger 1986)."
                ),
            }[design["kind"]]
        if design["jackknife"]:
            yield (
                f"With so few clusters they are by the jackknife (MacKinnon et al. 2023), with t and F on "
                f"{design['df']} degrees of freedom, and so wider than Stata's plain ones."
            )
        if design["frequency"]:
            yield f"Each row counts as many times as {design['frequency']} says."
        if design["single_unit_strata"]:
            yield (
                f"Strata with a single sampling unit ({design['single_unit_strata']}) were centred on the overall "
                "mean, which errs towards wider intervals."
            )
        if design["kind"] == "clustered" and design["clusters"] < FEW_CLUSTERS and not design["jackknife"]:
            yield "They are the plain ones, as Stata's are; with so few clusters, intervals tend to be too narrow."


def _tests(results: Results, views: list[View]) -> Iterator[str]:
    crosstab_tests = {row["test"] for row in results.table("crosstabs/tests.csv")}
    if "rao_scott" in crosstab_tests:
        design = results.record("crosstabs/design.json")
        groups = f", allowing for the groups of {design['cluster']}" if design["kind"] == "clustered" else ""
        groups += ", which also allows for the imputing" if results.table("imputation/holes.csv") else ""
        yield f"Crosstabs were tested with the second-order design correction (Rao and Scott 1984){groups}."
    elif crosstab_tests:
        is_sparse = crosstab_tests & {"fisher_exact", "monte_carlo"}
        exact = ", with an exact or Monte Carlo p-value where an expected count was below 5" if is_sparse else ""
        yield f"Crosstabs were tested with Pearson’s chi-square, without continuity correction{exact}."
    for view in views:
        done = {row["test"]: row for row in view.table("parallel_lines") if row["p_value"] is not None}
        if "score" in done:
            form = " in its generalized form (Boos 1992)" if view.fit["design"]["kind"] != "independent" else ""
            yield f"Parallel lines were judged by the score test{form}."
            if done["score"]["reference"] == RAO_SCOTT:
                yield "Its reference has the second-order design correction (Rao and Scott 1984)."
            if done["score"]["reference"] == "scaled chi-square":
                yield "Its chi-square reference was scaled to allow for the clusters' leverages."
            if done["score"]["reference"] == BOOTSTRAP:
                yield "Because a level has few rows, its p-value is from outcomes simulated under the ordered model."
        if "brant" in done:
            yield "Brant’s test (Brant 1990), which compares separate binary fits, is shown beside it."
        if view.fit.get("searched") and view.table("selection"):
            yield (
                "Free slopes were chosen by backward Wald tests (Williams 2006). The text rests on intervals that "
                "are conditional on each freed slope's test having rejected (Lee et al. 2016)."
            )
        if any(row["p_value"] is not None for row in view.table("iia")):
            yield (
                "Independence of irrelevant alternatives was checked with a sandwich form of the specification test "
                "(Hausman and McFadden 1984)."
            )


def _variants(results: Results, views: list[View]) -> Iterator[str]:
    if by := [results.label(name) for name in dict.fromkeys(each["by"] for each in results.variants) if name]:
        domains = ", as domains of the whole design" if views[0].fit["design"]["kind"] == "survey" else ""
        yield f"The analysis was repeated within each level of {series(by)}{domains}."
        is_tied = any(view.fit["design"]["cluster"] or view.fit["random"] for view in views)
        yield (
            "Subgroups were compared by Wald "
            f"tests{', which allow for the clusters that they share' if is_tied else ''}."
        )
    for each in results.variants:
        verbs = {"keep": "keeps only rows with", "variables": "redefines"}
        if changes := [
            f"{verbs[key]} {series(named)}" if named else f"has its own “{key}”"
            for key, named in each["differences"].items()
        ]:
            yield f"The sensitivity analysis “{each['label']}” {series(changes)}."


def _interpretation(views: list[View]) -> Iterator[str]:
    yield (
        f"Intervals are {views[0].confidence} Wald intervals; those of predictions and average "
        "marginal effects are by the delta method."
    )
    if profiled := [f"the {view.title}" for view in views if view.fit["intervals"] == "profile"]:
        yield f"The coefficients of {series(profiled)} have profile-likelihood intervals instead."
    if any(map(with_many_slopes, views)):
        yield (
            f"Where a predictor has over {FEW_EQUATIONS} slopes, the text calls clear only those that pass a control "
            "of "
            "the false discovery rate among them (Benjamini and Hochberg 1995). The tables' intervals are not adjusted."
        )
    results = views[0].results
    if assigned := [results.label(name) for name in results.study["randomised"]]:
        yield (
            f"Assignment to {series(assigned)} was random, so those estimates can be read as effects, provided that "
            "the other predictors were settled beforehand and that missing rows are unrelated to it."
        )
        if not all(is_randomised(view, term) for view in views for term in view.terms):
            yield "The other estimates describe associations."
    else:
        yield "The estimates describe associations, and do not by themselves show cause."
    yield "The analysis was run by oddsladder as a Snakemake workflow (Köster and Rahmann 2012)."
