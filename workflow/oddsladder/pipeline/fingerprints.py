"""Hashes of the code and packages behind each step. Snakemake alone would not notice when they change."""

import hashlib
import json
import platform
from functools import cache
from importlib import metadata
from typing import Any

from oddsladder import __version__
from oddsladder.pipeline.layout import PACKAGE, WORKFLOW

# Each layer's code, as patterns within the package, and the packages that it runs on.
_LAYERS = {
    "common": (("[!_]*.py", "spec/*.py", "storage/*.py", "pipeline/*.py"), ("pydantic", "pyyaml")),
    "data": (("data/**/*.py",), ("numpy", "pandas", "pyarrow", "pyreadstat", "python-calamine", "chardet")),
    "describe": (("describe/*.py",), ("scipy",)),
    "models": (("models/**/*.py", "inference/*.py"), ("scipy", "statsmodels")),
    "document": (("report/[!h]*.py", "report/sections/*.py", "report/figures/*.py", "inference/verdicts.py"), ()),
    "figures": ((), ("matplotlib", "pillow")),
    "html": (("report/html.py", "report/templates/*"), ("jinja2", "markdown-it-py")),
    "word": (("report/exports/word.py",), ("python-docx", "markdown-it-py")),
    "latex": (("report/exports/latex.py",), ()),
    "excel": (("report/exports/excel.py",), ("xlsxwriter",)),
}
_STEP_LAYERS = {
    "import_data": ("data", "describe"),
    "import_model_data": ("data",),
    "crosstabs": ("data", "describe"),
    "figures": ("document", "figures"),
    "report": ("document", "html"),
    "export_word": ("document", "figures", "word"),
    "export_latex": ("document", "latex"),
    "export_excel": ("document", "excel"),
    "export_figures": ("document", "figures"),
}
_OUTSIDE_THE_WORKFLOW = ("api.py", "cli.py", "console.py")


def digest(record: Any) -> str:
    """Key order counts, because it does in `variables`, `levels` and `random`."""
    return hashlib.sha256(json.dumps(record, ensure_ascii=False).encode()).hexdigest()[:20]


@cache
def _version(package: str) -> str:
    return metadata.version(package)


def versions() -> dict[str, str]:
    packages = sorted({"snakemake", *(package for _, own in _LAYERS.values() for package in own)})
    return {
        "oddsladder": __version__,
        "python": platform.python_version(),
        **{each: _version(each) for each in packages},
    }


@cache
def _layer(name: str) -> str:
    patterns, packages = _LAYERS[name]
    files = sorted(
        file for pattern in patterns for file in PACKAGE.glob(pattern) if file.name not in _OUTSIDE_THE_WORKFLOW
    )
    code = hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()
    return digest([code, platform.python_version(), *map(_version, packages)])


@cache
def code_of(step: str) -> str:
    script = (WORKFLOW / "scripts" / f"{step}.py").read_text(encoding="utf-8")
    return digest([script, *map(_layer, ("common", *_STEP_LAYERS.get(step, ("data", "models"))))])
