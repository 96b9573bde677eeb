"""`oddsladder diff`: what changed between two runs."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oddsladder.commands.changes import HOW_TESTED, conclusion_changes, estimate_changes, test_change
from oddsladder.commands.stored import check_readable, level_changes, read_manifest
from oddsladder.core.errors import Refusal, listing
from oddsladder.report import numbers
from oddsladder.report.model_view import View
from oddsladder.results.files import sha256
from oddsladder.results.folder import Results, files_read, grouped, outcome_in
from oddsladder.results.tables import Row, rows_in_data
from oddsladder.results.verdicts import lead_test
from oddsladder.spec.design_keys import Impute
from oddsladder.spec.report_keys import ReportSpec


def _open(folder: Path) -> tuple[Row, Results]:
    inner = [path.parent for pattern in ("*/manifest.json", "results/*/manifest.json") for path in folder.glob(pattern)]
    folder = inner[0] if len(inner) == 1 and not (folder / "manifest.json").exists() else folder
    manifest = read_manifest(folder)
    if lost := [
        name for name in manifest["results"] if name.endswith((".csv", "fit.json")) and not (folder / name).exists()
    ]:
        raise Refusal(f"{folder} lacks {listing(lost)}.")
    for name, recorded in manifest["results"].items():
        if name.endswith((".csv", "fit.json")) and sha256(folder / name) != recorded:
            check_readable(folder / name)
    return manifest, Results(folder, list(manifest["analysis"]["models"]), manifest["results"])


def main(options: Namespace) -> int:
    (first, old), (second, new) = _open(options.first), _open(options.second)
    parts = {
        "Conclusions": conclusion_changes(old, new, [outcome_in(first), outcome_in(second)]),
        "Inputs": _inputs(first, second),
        "Sample": _sample(old, new),
        "Variables": _variables(old, new),
        "Crosstabs": _crosstabs(old, new),
    }
    parts |= {f"Model '{name}'": _model(old, new, name) for name in dict.fromkeys(old.models + new.models)}
    parts["Variants"] = _variants(old, new)
    changes = {title: lines for title, part in parts.items() if (lines := list(part))}
    if changes and "Conclusions" not in changes:
        changes = {"Conclusions": ["unchanged"]} | changes
    print(f"From {old.folder} to {new.folder}" + (": no differences." if not changes else ""))
    for title, lines in changes.items():
        print(f"\n{title}", *(f"  {line}".replace("−", "-") for line in lines), sep="\n")
    if any(title.startswith(("Model", "Variants")) for title in changes):
        print(f"\n{HOW_TESTED}")
    return 0


def _changed_keys(before: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            yield from _changed_keys(before.get(key), now.get(key), f"{path}.{key}".lstrip("."))
    elif before != now and (before or now):
        shown = [
            {key: value for key, value in each.items() if value} if isinstance(each, dict) else each
            for each in (before, now)
        ]
        yield f"{path}: {shown[0]!s:.150} -> {shown[1]!s:.150}"


def _own_keys(manifest: Row, model: str) -> Row:
    """Without those that the model takes from the top level."""
    analysis = manifest["analysis"]
    return {key: value for key, value in analysis["models"][model].items() if value != analysis.get(key, ())}


def _with_later_keys(manifest: Row) -> Row:
    """A key that an earlier version did not have is no change, while it stands at its default."""
    later = {"impute": Impute(times=0).model_dump(), "report": ReportSpec().model_dump(mode="json")}
    own = {key: defaults | manifest["analysis"].get(key, {}) for key, defaults in later.items()}
    return manifest | {"analysis": manifest["analysis"] | own}


def _inputs(first: Row, second: Row) -> Iterator[str]:
    before, now = ([(each["file"], each["sha256"]) for each in files_read(manifest)] for manifest in (first, second))
    if sorted(sha for _, sha in before) != sorted(sha for _, sha in now):
        own = (
            [f"{file} ({sha[:12]})" for file, sha in ours if (file, sha) not in theirs]
            for ours, theirs in ((before, now), (now, before))
        )
        yield "data: " + " -> ".join(listing(files or ["none"], 50) for files in own)
    first, second = map(_with_later_keys, (first, second))
    for key in [key for key in first["analysis"] | second["analysis"] if key not in ("name", "models")]:
        yield from _changed_keys(first["analysis"].get(key), second["analysis"].get(key), key)
    for name in filter(second["analysis"]["models"].__contains__, first["analysis"]["models"]):
        yield from _changed_keys(_own_keys(first, name), _own_keys(second, name), f"models.{name}")
    yield from _changed_keys(first["packages"], second["packages"], "version")


def _sample(old: Results, new: Results) -> Iterator[str]:
    before, now = (
        [row | {"unmatched": row.get("unmatched")} for row in each.table("data/sample.csv")] for each in (old, new)
    )
    if before != now:
        yield f"rows in the data: {numbers.count(rows_in_data(before))} -> {numbers.count(rows_in_data(now))}"
        dropped = [{row["step"]: row["dropped"] for row in flow if row["dropped"]} for flow in (before, now)]
        for step in dropped[0] | dropped[1]:
            yield f"dropped by '{step}': " + " -> ".join(numbers.count(each.get(step, 0)) for each in dropped)
        unmatched = [sum(row["unmatched"] or 0 for row in flow) for flow in (before, now)]
        if unmatched[0] != unmatched[1]:
            yield "rows with no match in a merged file: " + " -> ".join(map(numbers.count, unmatched))
        yield f"rows analysed: {numbers.count(before[-1]['remaining'])} -> {numbers.count(now[-1]['remaining'])}"


def _variables(old: Results, new: Results) -> Iterator[str]:
    before, now = (grouped(each.table("data/codebook.csv"), "variable") for each in (old, new))
    for name in before | now:
        if name not in before or name not in now:
            yield f"'{name}' is {'new' if name in now else 'no longer used'}."
        elif before[name][0]["type"] != now[name][0]["type"]:
            yield f"'{name}' was {before[name][0]['type']}, and is now {now[name][0]['type']}."
        else:
            was, is_now = (
                [row["label"] for row in each[name] if row["entry"] == "level" and row["count_in_sample"]]
                for each in (before, now)
            )
            yield from level_changes(name, was, is_now)


def _crosstabs(old: Results, new: Results) -> Iterator[str]:
    before, now = (grouped(each.table("crosstabs/tests.csv"), "variable") for each in (old, new))
    for name in before:
        yield from test_change(f"the test of {name}", before[name][0], now.get(name, [None])[0])


def _model(old: Results, new: Results, name: str) -> Iterator[str]:
    if name not in old.models or name not in new.models:
        yield "is new" if name in new.models else "was removed"
        return
    fits = [each.fit(name) for each in (old, new)]
    for key in ("status", "n", "outcomes", "base"):
        yield from _changed_keys(fits[0][key], fits[1][key], key)
    if len(logliks := dict.fromkeys(numbers.fixed(fit["loglik"], 3) for fit in fits)) > 1:
        yield f"log likelihood: {' -> '.join(logliks)}"
    references = [{term["term"]: term["reference"] for term in fit["terms"]} for fit in fits]
    for term in references[0]:
        yield from _changed_keys(
            references[0][term], references[1].get(term, references[0][term]), f"reference level of {term}"
        )
    if fits[0]["free"] != fits[1]["free"]:
        yield "freed slopes: " + " -> ".join(listing(fit["free"] or ["none"], 60) for fit in fits)
    tests = [lead_test(each.table(f"models/{name}/parallel_lines.csv")) for each in (old, new)]
    yield from test_change("the test of parallel lines", tests[0], tests[1])
    if all(fit["status"] != "not_estimable" for fit in fits):
        yield from estimate_changes(View(old, name), View(new, name), "coefficients")
        yield from estimate_changes(View(old, name), View(new, name), "variances")


def _variants(old: Results, new: Results) -> Iterator[str]:
    """Of their estimates, only those that changed beyond noise."""
    before, now = ({each["name"]: each for each in results.variants} for results in (old, new))
    for name in before | now:
        if name not in before or name not in now:
            yield f"'{name}' {'is new' if name in now else 'was removed'}"
            continue
        for key in ("rows", "models"):
            yield from _changed_keys(before[name][key], now[name][key], f"{name}: {key}")
        first, second = old.of_variant(before[name]), new.of_variant(now[name])
        for model in filter(second.models.__contains__, first.models):
            changes = estimate_changes(View(first, model), View(second, model), "coefficients", only_real=True)
            yield from (f"{name}, model '{model}': {change}" for change in changes)
