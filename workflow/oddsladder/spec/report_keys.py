"""The keys that shape the report."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from oddsladder.spec.fields import Section, Word, Words, as_many, as_sections, key, rejoined

SECTIONS = (
    "summary",
    "replication",
    "data",
    "tables",
    "imputation",
    "crosstabs",
    "methods",
    "models",
    "comparison",
    "variants",
    "reproducibility",
)


Shown = Literal["estimate", "ratio", "std_error", "interval", "statistic", "p_value"]
Statistic = Literal["n", "cases", "sets", "clusters", "loglik", "aic", "bic", "pseudo_r2", "r2", "model_test"]


def _as_labelled(given: Any) -> Any:
    """Names that are only listed keep their usual labels."""
    return given if isinstance(given, dict) else dict.fromkeys(rejoined(given), "")


Labelled = Annotated[dict[Word, Word], BeforeValidator(_as_labelled)]


class TableSpec(Section):
    """One of `report.tables`: models side by side, as a paper prints them."""

    title: Word | None = key("Its caption.")
    models: Labelled = key("The models, in order; or `{model: heading}`.", ..., min_length=1)
    show: Annotated[tuple[Shown, ...], BeforeValidator(as_many)] = key(
        "What is given of each coefficient. An interval or standard error is of the ratio, where that is shown.",
        ("estimate", "std_error"),
        min_length=1,
    )
    layout: Literal["stacked", "columns"] = key("`stacked` sets the second of `show` under the first.", "stacked")
    equations: Literal["rows", "columns"] = key("Whether a model's equations are panels of rows, or columns.", "rows")
    stars: Annotated[tuple[Annotated[float, Field(gt=0, lt=1)], ...], BeforeValidator(as_many)] = key(
        "A star for each of these that the p-value is below, as in `[0.05, 0.01]`.", (), max_length=4
    )
    digits: int | None = key("Decimals. Default: enough for the smallest standard error.", ge=0, le=10)
    rows: Labelled = key(
        "Terms, or `term[level]`, in order; or `{term: label}`. `(intercept)` and `(cut)` count. Default: all.", {}
    )
    footer: Annotated[tuple[Statistic, ...], BeforeValidator(as_many)] = key("Statistics under the rows.", ("n",))
    lines: dict[Word, Words] = key("Further lines of your own: `{label: [a text for each model]}`.", {})
    note: Word | None = key("Your own note.")

    @model_validator(mode="after")
    def _lines_fit(self) -> Self:
        for label in (label for label, own in self.lines.items() if len(own) != len(self.models)):
            raise ValueError(f"under `lines`, '{label}' needs one text for each of the {len(self.models)} models.")
        return self


class FigureSpec(Section):
    """`report.figures`: how every figure is drawn."""

    font: Annotated[Word, Field(pattern=r"^[\w .-]+$")] | None = key("A font family. Default: a sans serif.")
    width: float = key("In millimetres.", 165.1, ge=80, le=300)
    colour: Literal["colour", "grey"] = key("`grey` is for print.", "colour")

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, given: Any) -> Any:
        words = {"color": "colour", "gray": "grey", "true": "colour", "false": "grey"}
        if not isinstance(given, dict):
            return given
        own = {"colour" if name == "color" else name: value for name, value in given.items()}
        return own | ({"colour": words[word]} if (word := str(own.get("colour")).lower()) in words else {})


class ReportSpec(Section):
    """The report's own text and tables, what it may show, and its exports."""

    text: dict[Word, Word] = key(f"Your Markdown, by section ({', '.join(SECTIONS)}) or by a model's name.", {})
    tables: Annotated[tuple[TableSpec, ...], BeforeValidator(as_sections)] = key("Your own tables of models.", ())
    describe_by: Word | None = key("The variable whose levels are Table 1's columns. Default: the outcome.")
    smallest_cell: int | None = key(
        "No smaller count is shown, or can be worked out from totals. Models' estimates are not altered.", ge=2
    )
    figures: FigureSpec = key("Their font, width and colour.", FigureSpec())
    exports: Annotated[tuple[Literal["word", "latex", "excel", "figures"], ...], BeforeValidator(as_many)] = key(
        "What is written beside the HTML report. `[]` turns all of it off.", ("word", "latex", "excel", "figures")
    )

    @property
    def of_the_body(self) -> dict[str, Any]:
        """What the tables and figures depend on."""
        return self.model_dump(exclude={"text", "exports"})
