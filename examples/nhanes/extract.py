"""Copies a few columns of six NHANES files, as published by the National Center for Health Statistics (public domain).

`python extract.py FOLDER`, where FOLDER holds DEMO, DPQ and SMQ of 2015-16 (_I.xpt) and of 2017-18 (_J.xpt).
Every row and code is left as it is.
"""

import sys
from pathlib import Path

import pyreadstat

COLUMNS = {
    "DEMO": ["SEQN", "RIAGENDR", "RIDAGEYR", "WTMEC2YR", "SDMVPSU", "SDMVSTRA", "INDFMPIR"],
    "DPQ": ["SEQN", *(f"DPQ0{item}0" for item in range(1, 10))],
    "SMQ": ["SEQN", "SMQ020", "SMQ040"],
}

for stem, columns in COLUMNS.items():
    for name in (f"{stem}_I", f"{stem}_J"):
        frame, meta = pyreadstat.read_xport(Path(sys.argv[1], f"{name}.xpt"), usecols=columns, encoding="latin1")
        pyreadstat.write_xport(
            frame, f"{name}.xpt", table_name=name, column_labels=meta.column_labels, file_format_version=5
        )
