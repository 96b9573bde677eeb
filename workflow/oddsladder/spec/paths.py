"""Finds the files that an analysis file names."""

from pathlib import Path

from oddsladder.core.errors import Refusal, suggestion

STATISTICAL = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat")
DATA_SUFFIXES = (*STATISTICAL, *WORKBOOKS, *DELIMITED, ".parquet", ".pq")


def locate(folder: Path, written: str) -> Path:
    path = folder / Path(written).expanduser()
    if not path.is_file() and (folder / written.replace("\\", "/")).is_file():
        return folder / written.replace("\\", "/")
    if not path.is_file():
        nearby = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby) or " The path is relative to the analysis file."
        raise Refusal(f"data: there is no file '{written}'.{hint}")
    return path


def shown(written: str) -> str:
    """With its folder, which may be all that tells two waves apart, but with no path of this machine."""
    return Path(written).name if Path(written).expanduser().is_absolute() else written
