"""Finds the files that an analysis file names."""

from pathlib import Path

from oddsladder.errors import Refusal, suggestion


def locate(folder: Path, written: str) -> Path:
    path = folder / Path(written).expanduser()
    if not path.is_file() and (folder / written.replace("\\", "/")).is_file():
        return folder / written.replace("\\", "/")
    if not path.is_file():
        nearby = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby) or " The path is relative to the analysis file."
        raise Refusal(f"data: there is no file '{written}'.{hint}")
    return path
