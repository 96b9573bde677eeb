"""Every table as a booktabs longtable, in one file that compiles by itself."""

import re
import unicodedata
from collections.abc import Iterable

from oddsladder.report.document import Cell, Line, Table

_PREAMBLE = r"""% Compile with pdflatex; or, for labels in a non-Latin script, with xelatex and a font that has them.
% A table copied into a paper needs the packages booktabs, longtable and array.
\documentclass[10pt]{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs,longtable,array,iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
\else
  \usepackage{fontspec}
\fi
\usepackage{lmodern}
\setlength{\LTcapwidth}{\linewidth}
\begin{document}
"""
_MOST_CHARACTERS = 130
_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", '"': r"\textquotedbl{}", "[": "{[}",
    "]": "{]}", "*": "{*}", "-": "-{}", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$",
    "∞": r"$\infty$", "±": r"$\pm$", "²": "$^2$", "†": r"\dag{}", "‡": r"\ddag{}",
}  # fmt: skip
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))


def _greek(letter: str) -> str:
    """As mathematics, which every engine and font can set. It has no accents."""
    plain = unicodedata.normalize("NFKD", letter)[0]
    name = unicodedata.name(plain).split()[-1].lower().replace("lamda", "lambda")
    return (
        _LIKE_LATIN.get(plain)
        or rf"$\{'varsigma' if plain == 'ς' else name.capitalize() if plain.isupper() else name}$"
    )


_GREEK = [letter for letter in map(chr, [0xB5, *range(0x386, 0x3CF)]) if letter.isalpha()]
_TRANSLATION = str.maketrans(_ESCAPES | {letter: _greek(letter) for letter in _GREEK})


def escape(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(_TRANSLATION)


def render_latex(tables: Iterable[Table]) -> str:
    panels = (_table(panel) for table in tables for panel in table.panels(_MOST_CHARACTERS))
    return _PREAMBLE + "\n".join(panels) + "\n\\end{document}\n"


def _column(share: float, alignment: str) -> str:
    return rf">{{\{alignment}\arraybackslash}}p{{\dimexpr{share:.4f}\linewidth-2\tabcolsep\relax}}"


def _rules_under(table: Table, row: Line) -> str:
    spanning = [(at, cell) for at, cell in table.placed(row) if cell.span > 1 and cell.text]
    return "".join(rf"\cmidrule(lr){{{at + 1}-{at + cell.span}}}" for at, cell in spanning)


def _table(table: Table) -> str:
    shares = [0.998 * share for share in table.column_shares()]

    def cell(column: int, item: Cell, row: Line) -> str:
        text = escape(item.text)
        if text and row.is_bold(column, item):
            text = rf"\textbf{{{text}}}"
        text = rf"\quad {text}" if not column and row.style == "indent" else text
        text += rf"\endgraf{{\scriptsize ({escape(item.detail)})}}" if item.detail else ""
        spec = _column(sum(shares[column : column + item.span]), "centering" if column else "raggedright")
        return rf"\multicolumn{{{item.span}}}{{{spec}}}{{{text}}}" if item.span > 1 else text

    def rows(lines: list[Line]) -> list[str]:
        return [
            (r"\midrule " if row.style == "total" else "")
            + " & ".join(cell(*placed, row) for placed in table.placed(row))
            + r" \\"
            + (_rules_under(table, row) if row in table.header[:-1] else "")
            for row in lines
        ]

    columns = "".join(
        _column(share, "raggedright" if at in table.text_columns else "raggedleft") for at, share in enumerate(shares)
    )
    head = [r"\toprule", *rows(table.header), r"\midrule"]
    need = sum(table.column_needs)
    size = r"\small" if need <= 100 else r"\footnotesize" if need <= 112 else r"\scriptsize"
    notes = escape(table.footnote)
    return "\n".join(
        [
            rf"{{{size}\setlength{{\tabcolsep}}{{3pt}}\setlength{{\LTpost}}{{2pt}}",
            rf"\renewcommand{{\thetable}}{{{table.number}}}% as in the report",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{escape(table.caption)}}}\\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *rows(table.lines),
            r"\bottomrule",
            r"\end{longtable}",
            rf"\noindent\parbox{{\linewidth}}{{\footnotesize\raggedright {notes}}}\par\bigskip}}",
            "",
        ]
    )
