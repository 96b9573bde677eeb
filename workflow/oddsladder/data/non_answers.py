"""Whether a label says that no answer was given. The wordings are in non_answers.txt."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

_UNASKED = re.compile(
    r"\b(not (applicable|asked|in (the )?universe)|out of universe|inapplicable|iap|niu|skip pattern"
    r"|(valid|legit\w*|logical|appropriate) skip|(non|nao|no) (applicab|aplica|se aplica)\w*"
    r"|sans objet|trifft nicht zu|niet van toepassing)\b"
)


def _plain(text: str) -> str:
    letters = (each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))
    return " ".join(re.sub(r"[\W_]", " ", "".join(letters)).split())


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    phrases = "|".join(_plain(line) for line in lines if line[:1].isalpha())
    whole, part = ("|".join(_plain(line) for line in lines if line.startswith(mark)) for mark in "=~")
    return {
        "label": re.compile(rf"\b({phrases})\b|^[0-9 ]*({whole})[0-9 ]*$"),
        "part": re.compile(rf"^[0-9 ]*({part})[0-9 ]*$"),
    }


@lru_cache(maxsize=4096)
def is_non_answer(label: str) -> bool:
    if not any(map(str.isalpha, label)):
        return False
    parts = re.split(r"[,;:/|()\[\]–—]|\. | - | or ", label)
    return bool(_patterns()["label"].search(_plain(label))) or any(map(_patterns()["part"].search, map(_plain, parts)))


def is_unasked(label: str) -> bool:
    """Whether it says that the question did not apply, rather than that the answer is unknown."""
    return bool(_UNASKED.search(_plain(label[:200])))
