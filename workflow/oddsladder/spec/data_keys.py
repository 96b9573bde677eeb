"""The keys under `data`: a file, or several that are merged, stacked and reshaped."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from oddsladder.core import limits
from oddsladder.core.decoding import is_encoding
from oddsladder.spec.fields import Section, Word, Words, as_sections, key


def _encoding(name: str) -> str:
    if not is_encoding(name):
        raise ValueError(
            f"'{name}' is no encoding that Python knows. Try utf-8, cp1252, latin-1, mac-roman or shift-jis."
        )
    return name


def _as_keys(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


def _as_parts(given: Any) -> Any:
    """Parts that are only listed are named after their files."""
    if not isinstance(given, list | tuple):
        return given
    paths = [PurePath(str(_as_keys(part).get("path"))) for part in given if isinstance(part, str | dict)]
    for names in ([path.stem for path in paths], [path.as_posix() for path in paths]):
        if len(set(names)) == len(given):
            return dict(zip(names, given, strict=True))
    raise ValueError("give each part a name, as in `append: {first: FILE, second: FILE}`.")


class DataFile(Section):
    """One file, and how to read it."""

    path: Word = key("The data file, relative to the analysis file.", ...)
    sheet: Word | None = key(
        "A workbook's sheet or a transport file's data set, by name or by number from 1. Default: found."
    )
    header_row: int | None = key("The row of column names, as a spreadsheet numbers it. Default: found.", ge=1)
    header_rows: int | None = key(
        "How many rows the header takes: 1, or 2 with wording or further names under the first. Default: found.",
        ge=1,
        le=20,
    )
    separator: str | None = key("The character between the fields of a text file, or `tab`. Default: found.")
    decimal: Literal[".", ","] | None = key("The decimal mark of numbers stored as text. Default: found.")
    encoding: Annotated[str, AfterValidator(_encoding)] | None = key(
        "The file's text encoding, by Python's name, such as `utf-8` or `cp1252`. Default: found."
    )
    catalog: Word | None = key("A SAS `.sas7bcat` file of value labels.")


class MergedFile(DataFile):
    rename: dict[Word, Word] = key("`{old: new}` gives columns other names.", {})
    recode: dict[Word, dict[Word, Word]] = key(
        "`{column: {old: new}}` changes codes before the files are put together.", {}
    )
    # Declared last, since it hides the function of the same name.
    key: Words = key("The column, or columns, that match a merged file's rows. A merged file may have its own.", ())


class Long(Section):
    """`data.long` turns a column for each occasion into a row for each."""

    id: Word = key("The column that identifies a person. The rows are clustered on it.", ...)
    index: Word = key("A name for the new column of occasions.", ...)
    levels: Words | None = key("The occasions, in order. Default: 1, 2 and so on.")
    columns: dict[Word, Words] = key(
        '`{new: [a column for each occasion]}`; `""` where it was not measured.', ..., min_length=1
    )


class Part(MergedFile):
    merge: Annotated[tuple[Annotated[MergedFile, BeforeValidator(_as_keys)], ...], BeforeValidator(as_sections)] = key(
        "Files whose columns are added to these rows. Each is a name, or a mapping with `path`.", ()
    )
    long: Long | None = key("Reshapes the rows, after any merge.")
    lacks: Words = key("In a part of `append`, the columns that it does not have. They are missing in its rows.", ())

    @model_validator(mode="after")
    def _merges_by_a_key(self) -> Self:
        if not (self.key or all(file.key for file in self.merge)):
            raise ValueError("`merge` needs a `key`: the column that the files share, as in `key: id`.")
        if self.key and not self.merge:
            raise ValueError("`key` has no meaning without `merge`.")
        return self

    def files(self) -> Iterator[DataFile]:
        yield self
        yield from self.merge


class Data(Part):
    """Where the data are. `data: FILE` is short for `data: {path: FILE}`."""

    path: Word = key("The data file, relative to the analysis file. Required, unless there is `append`.", "")
    append: Annotated[dict[Word, Annotated[Part, BeforeValidator(_as_keys)]], BeforeValidator(_as_parts)] = key(
        "`{name: part}`: files to stack. A part is a file's name, or a mapping of the keys above.", {}
    )
    part: Word | None = key("A name for a new column that holds each row's part.")

    @model_validator(mode="before")
    @classmethod
    def _may_be_one_name(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("for several files write `data: {append: [FILE, FILE]}`, or `merge` with a `key`.")
        return _as_keys(given)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if not self.path and not self.append:
            raise ValueError("it names no file. Add `path: FILE`, or `append` for several.")
        if self.append and (own := [name for name in DataFile.model_fields if getattr(self, name)]):
            raise ValueError(f"with `append`, `{own[0]}` belongs in each part.")
        if self.part and not self.append:
            raise ValueError("`part` has no meaning without `append`.")
        if self.lacks:
            raise ValueError("`lacks` belongs in a part of `append`.")
        if sum(1 for _ in self.files()) > limits.FILES:
            raise ValueError(f"it names more than the limit of {limits.FILES} files.")
        return self

    def files(self) -> Iterator[DataFile]:
        yield from [self] if self.path else []
        for part in self.append.values():
            yield from part.files()
        yield from self.merge

    @property
    def paths(self) -> list[str]:
        """Of every file that is read, as they are written."""
        return list(dict.fromkeys(path for file in self.files() for path in (file.path, file.catalog) if path))

    @property
    def is_assembled(self) -> bool:
        return bool(self.append or self.merge or self.long or self.rename or self.recode)

    @property
    def reshaped_by(self) -> str | None:
        """The column that identifies the person whom several rows now describe."""
        return next((each.long.id for each in (self, *self.append.values()) if each.long), None)
