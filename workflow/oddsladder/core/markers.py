"""The words that stand in a result where a user's name or label could. None of them equals a user's text."""


class Marker(str):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Marker) and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


ALL, AT_MEANS, RESIDUAL = Marker("(all)"), Marker("(means)"), Marker("(residual)")
INTERCEPT, CUT, ALPHA = Marker("(intercept)"), Marker("(cut)"), Marker("(alpha)")
ROW, STRATUM, OFFERED = Marker("(row)"), Marker("(stratum)"), Marker("(offered)")
FILE, FILE_ROW, UNKNOWN = Marker("(file)"), Marker("(file row)"), Marker("(missing)")
_BY_SPELLING = {
    str(each): each for each in (ALL, AT_MEANS, RESIDUAL, INTERCEPT, CUT, ALPHA, ROW, STRATUM, FILE, FILE_ROW, UNKNOWN)
}


def spelt(text: str) -> str:
    """For a file or a data frame. A user's text that looks like a marker gets an apostrophe before it."""
    return f"'{text}" if not isinstance(text, Marker) and text.lstrip("'") in _BY_SPELLING else str(text)


def unspelt(text: str) -> str:
    return _BY_SPELLING.get(text) or (text[1:] if text.lstrip("'") in _BY_SPELLING else text)
