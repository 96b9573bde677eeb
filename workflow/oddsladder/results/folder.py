"""A results folder, read lazily. The report sees nothing else."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from oddsladder.results.files import read_json, read_table
from oddsladder.results.tables import UNCROSSED, Row


class Results:
    smallest_cell = 0  # no count below it is given

    def __init__(self, folder: Path, models: list[str], current: Collection[str]) -> None:
        """Only the files in `current` count: any others are left from a model that has since changed."""
        self.folder, self.current = folder, current
        self._tables: dict[str, list[Row]] = {}
        self._of_variants: dict[str, Results] = {}
        # A refit counts as a model where it is the one to report, and then follows its own.
        reported = {row["model"] for row in self.table("comparison/recommendation.csv")}
        self.models = [
            each for name in models for each in (name, f"{name}/{UNCROSSED}") if each == name or each in reported
        ]

    @classmethod
    def of(cls, folder: Path, models: list[str], files: list[Path]) -> "Results":
        return cls(folder, models, {file.relative_to(folder).as_posix() for file in files})

    def table(self, path: str) -> list[Row]:
        """Empty when no step wrote it."""
        if path not in self._tables:
            self._tables[path] = read_table(self.folder / path) if path in self.current else []
        return self._tables[path]

    def record(self, path: str) -> Row:
        return dict(read_json(self.folder / path)) if path in self.current else {}

    @cached_property
    def study(self) -> Row:
        """What the analysis file says that the paper is about."""
        return self.record("comparison/study.json")

    @cached_property
    def variants(self) -> list[Row]:
        """Each as `comparison/variants.json` describes it."""
        return list(self.record("comparison/variants.json").get("variants", ()))

    def of_variant(self, variant: Row) -> "Results":
        prefix = f"variants/{variant['name']}/"
        if prefix not in self._of_variants:
            own = {name.removeprefix(prefix) for name in self.current if name.startswith(prefix)}
            self._of_variants[prefix] = Results(self.folder / prefix, variant["models"], own)
        return self._of_variants[prefix]

    def fit(self, model: str) -> Row:
        return self._fits[model]

    @cached_property
    def _fits(self) -> dict[str, Row]:
        return {model: self.record(f"models/{model}/fit.json") for model in self.models}

    @cached_property
    def labels(self) -> dict[str, str]:
        codebooks = [*(f"models/{model}/data/codebook.csv" for model in self.models), "data/codebook.csv"]
        labels = {row["variable"]: row["variable_label"] for path in codebooks for row in self.table(path)}
        return {each["by"]: each["by_label"] for each in self.variants} | labels

    def label(self, variable: str) -> str:
        return self.labels.get(variable, variable)


def listed_name(model: str) -> str:
    """Its name in the analysis file, which a refit shares with its model."""
    return model.removesuffix(f"/{UNCROSSED}")


def grouped(rows: Iterable[Row], *keys: str) -> dict[Any, list[Row]]:
    """In order of first appearance. With one key, the groups are named by its values alone."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys), []).append(row)
    return groups


def files_read(manifest: Row) -> list[dict[str, str]]:
    """Every file that a manifest records as read."""
    return list(manifest.get("files") or (manifest[role] for role in ("data", "catalog") if role in manifest))


def outcome_in(manifest: Row) -> str:
    return manifest.get("resolved", {}).get("outcome") or manifest["analysis"]["outcome"]
