"""Hashes of the code and packages behind each script. Snakemake alone would not notice when they change.

A script's code is whatever it imports, directly or not. A file that no script reaches counts for all of them.
"""

import hashlib
import json
import platform
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from oddsladder import __version__
from oddsladder.pipeline.layout import PACKAGE, WORKFLOW

# Parsing every file would take a third of a second.
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
# What the registry of families loads without an import statement.
_BY_NAME = {
    PACKAGE / "families/__init__.py": r"oddsladder\.families\.\w+",
    PACKAGE / "engine/build.py": r"oddsladder\.families\.\w+\.likelihood",
}
_DISTRIBUTIONS = {
    "PIL": "pillow",
    "docx": "python-docx",
    "markdown_it": "markdown-it-py",
    "python_calamine": "python-calamine",
    "yaml": "pyyaml",
}


def digest(record: Any) -> str:
    """Key order counts, because it does in `variables`, `levels` and `random`."""
    return hashlib.sha256(json.dumps(record, ensure_ascii=False).encode()).hexdigest()[:20]


@cache
def _modules() -> dict[str, Path]:
    named = {".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file for file in PACKAGE.rglob("*.py")}
    return {name.removesuffix(".__init__"): file for name, file in named.items()}


@cache
def _content(file: Path) -> bytes:
    return file.read_bytes()


@cache
def _data_files(package: Path) -> list[Path]:
    """Templates and word lists, which belong to the nearest package above them."""
    found = []
    for path in package.iterdir():
        if path.is_file() and path.suffix != ".py" and not path.name.startswith("."):
            found.append(path)
        elif path.is_dir() and path.name != "__pycache__" and not (path / "__init__.py").exists():
            found += _data_files(path)
    return found


@cache
def _imports(file: Path) -> set[str]:
    """Each name that the file imports, and every package above it."""
    if file == PACKAGE / "__init__.py":  # it offers the Python call, which no job uses
        return set()
    names = set()
    for plain, source, members in _IMPORT.findall(_content(file).decode()):
        parts = (plain or source).split(".")
        names |= {".".join(parts[:end]) for end in range(1, len(parts) + 1)}
        names |= {f"{source}.{member}" for member in re.findall(r"\w+", members)}
    if pattern := _BY_NAME.get(file):
        names |= {name for name in _modules() if re.fullmatch(pattern, name)}
    return names


@cache
def files_behind(script: str) -> set[Path]:
    found, waiting = set(), [WORKFLOW / "scripts" / f"{script}.py"]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += [_modules()[name] for name in _imports(file) & _modules().keys()]
    return found | {data for file in found if file.name == "__init__.py" for data in _data_files(file.parent)}


@cache
def _every_file() -> set[Path]:
    packages = [file.parent for file in _modules().values() if file.name == "__init__.py"]
    data = {file for package in packages for file in _data_files(package)}
    workflow = [*WORKFLOW.glob("scripts/*.py"), *WORKFLOW.glob("workflow/rules/*.smk"), WORKFLOW / "Snakefile"]
    return {*_modules().values(), *data, *workflow}


@cache
def files_behind_all() -> set[Path]:
    return _every_file().difference(*(files_behind(script.stem) for script in WORKFLOW.glob("scripts/*.py")))


@cache
def _version(package: str) -> str:
    return metadata.version(package)


def _versions(files: set[Path]) -> dict[str, str]:
    names = {name for file in files if file.suffix == ".py" for name in _imports(file) if "." not in name}
    outside = names - sys.stdlib_module_names - {"oddsladder"}
    packages = sorted(_DISTRIBUTIONS.get(name, name) for name in outside)
    return {"python": platform.python_version(), **{package: _version(package) for package in packages}}


def _hash(files: set[Path]) -> str:
    return hashlib.sha256(b"\0".join(map(_content, sorted(files)))).hexdigest()


@cache
def versions() -> dict[str, str]:
    return {"oddsladder": __version__, **_versions(_every_file())}


@cache
def code_of(script: str) -> str:
    own = files_behind(script)
    return digest([_hash(own | files_behind_all()), _versions(own)])


@cache
def all_code() -> str:
    return digest([_hash(_every_file()), versions()])
