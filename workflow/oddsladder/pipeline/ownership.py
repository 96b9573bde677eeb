"""Replaces or deletes only bytes that oddsladder wrote. Anything else that is in the way is moved aside."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from oddsladder.core.progress import say
from oddsladder.pipeline.layout import Layout, relative
from oddsladder.pipeline.plan import JobId, Plan
from oddsladder.pipeline.receipts import Hasher, Receipt, all_receipts
from oddsladder.results.files import json_bytes, read_json

_INHERITED = JobId("inherited")
_TIMESTAMP = ".snakemake_timestamp"  # Snakemake's own, in a folder that is an output


class Owner:
    def __init__(self, layout: Layout, hash_of: Hasher) -> None:
        self.layout, self.hash_of = layout, hash_of

    @cached_property
    def _recorded(self) -> dict[str, set[str]]:
        """From every receipt, since a file may have been written by a job that the analysis no longer has."""
        recorded = defaultdict(set)
        for receipt in all_receipts(self.layout):
            for path, hashes in receipt.wrote.items():
                recorded[path].update(hashes)
        return recorded

    def _is_own(self, path: str, hashes: Iterable[str]) -> bool:
        file = self.layout.root / path
        return not file.is_symlink() and self.hash_of(file) in set(hashes)

    def inherit(self) -> None:
        """In a folder that came without its receipts, the manifest says which results are oddsladder's."""
        layout, path = self.layout, f"{self.layout.results}/manifest.json"
        if Receipt.of(layout, JobId("report")).wrote:
            return
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            manifest = read_json(layout.root / path)
            wrote = {f"{layout.results}/{name}": [each] for name, each in manifest["results"].items()}
            if json_bytes(manifest) == (layout.root / path).read_bytes():
                wrote[path] = [str(self.hash_of(layout.root / path))]
            Receipt(_INHERITED, wrote=wrote).save(layout)

    def publish(self, receipt: Receipt, staged: dict[str, Path]) -> None:
        """Puts a finished job's files in place. The receipt goes first, so that a kill leaves none unclaimed."""
        layout, earlier = self.layout, Receipt.of(self.layout, receipt.job).wrote
        either = {path: earlier.get(path, []) + receipt.wrote.get(path, []) for path in earlier | receipt.wrote}
        replace(receipt, key="", wrote=either).save(layout)
        for path, partial in staged.items():
            file = layout.root / path
            if self._is_own(path, receipt.wrote[path]):
                continue
            if os.path.lexists(file) and not self._is_own(path, [*either[path], *self._recorded[path]]):
                _move_aside(file, _free_name(file))
            partial.replace(file)
        for path in earlier.keys() - receipt.wrote.keys():
            self._remove(path, earlier[path])
        receipt.save(layout)

    def _remove(self, path: str, hashes: list[str]) -> None:
        file = self.layout.root / path
        if not self.layout.holds(path):
            return
        if self._is_own(path, [*hashes, *self._recorded[path]]):
            file.unlink()
        elif file.exists():
            say(f"Kept {relative(file)}: the analysis no longer makes it, but it was edited.")

    def remove_outdated(self, plan: Plan, standing: dict[JobId, Receipt]) -> None:
        """A removed model's results, and exports that were turned off, once a report has taken their place."""
        layout, receipts, targets = self.layout, all_receipts(self.layout), set(plan.targets)
        current = {job: receipt for job, receipt in standing.items() if targets.issuperset(receipt.outputs)}
        if JobId("report") not in current:
            return
        claimed = {path for receipt in current.values() for path in receipt.wrote}
        for receipt in receipts:
            is_waiting = any(path in targets and not layout.is_result(path) for path in receipt.outputs)
            if receipt.job in current or is_waiting:
                continue
            outdated = receipt.wrote.keys() - claimed
            for path in outdated:
                self._remove(path, receipt.wrote[path])
            log = f"{layout.logs}/{'/'.join(receipt.job.words)}.log"
            (layout.root / log).unlink(missing_ok=True)
            self._remove_empty_folders([*outdated, log])
            receipt.discard(layout)

    def remove_unplanned(self, plan: Plan) -> None:
        """What an earlier form of the analysis wrote, which Snakemake no longer knows of."""
        for receipt in all_receipts(self.layout):
            if receipt.outputs and set(plan.targets).isdisjoint(receipt.outputs) and len(receipt.job.words) > 1:
                for path, hashes in receipt.wrote.items():
                    self._remove(path, hashes)
                self._remove_empty_folders(list(receipt.wrote))

    def _remove_empty_folders(self, emptied: list[str]) -> None:
        parents = {parent.as_posix() for path in emptied for parent in Path(path).parents}
        for folder in (self.layout.root / each for each in sorted(filter(self.layout.holds, parents), reverse=True)):
            with suppress(OSError):
                if os.listdir(folder) == [_TIMESTAMP]:  # noqa: PTH208
                    (folder / _TIMESTAMP).unlink()
                folder.rmdir()

    def rescue(self, outputs: list[str]) -> None:
        """Moves the user's bytes out of the outputs, before Snakemake is told to delete them all."""
        root = self.layout.root
        for output in (root / path for path in outputs):
            if not output.is_dir():
                files = {output: _free_name(output)} if os.path.lexists(output) else {}
            else:
                inside = [file for file in output.rglob("*") if file.name != _TIMESTAMP and not file.is_dir()]
                files = {file: _free_name(output) / file.relative_to(output) for file in inside}
            for file, aside in files.items():
                path = file.relative_to(root).as_posix()
                if not self._is_own(path, self._recorded[path]):
                    _move_aside(file, aside)


def _free_name(file: Path) -> Path:
    marks = ("kept" if number == 1 else f"kept {number}" for number in count(1))
    names = (file.with_name(f"{file.stem} ({mark}){file.suffix}") for mark in marks)
    return next(name for name in names if not os.path.lexists(name))


def _move_aside(file: Path, aside: Path) -> None:
    aside.parent.mkdir(parents=True, exist_ok=True)
    file.rename(aside)
    say(f"Moved {relative(file)} to {relative(aside)}: oddsladder has no record of writing it as it stands.")
