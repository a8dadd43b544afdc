"""What each data set's files look like in the wild: their columns, headers and spellings."""

import re
from functools import cache

import polars as pl

from labjobs import NUMBERS, SHOPPING, SOGOU, Delimited
from labjobs.datasets.base import DataSet
from workflows.intake.layout import Columns
from workflows.intake.source import Unfit
from workflows.intake.splitters import Plain, Quoted, Shaped
from workflows.intake.times import TIME, WITHOUT_SECONDS, time_repairs

Arrangement = tuple[Plain, Columns]
Sample = dict[str, list[str]]  # some values of each column
Repairs = list[dict[str, pl.Expr]]

ROUNDED = "[+-]?[0-9](?:[.,][0-9]+)?E[+][0-9]+"
_INTEGER = "[+-]?[0-9]+"
_GROUPED = "[+-]?[0-9]{1,3}(?:[,\xa0\u202f' ][0-9]{3})+"
_WHOLE = f"(?:{_INTEGER}|{_GROUPED})(?:[.]0+)?"
_LONG = "[0-9]{14}[.]0+|[0-9]{2}(?:[^0-9.][0-9]{3}){4}(?:[.]0+)?"  # a time shown as a number
_WHOLE_OR_ROUNDED = f"{_WHOLE}|{ROUNDED}"
_SPREADSHEET = (
    Plain("\t"),
    Quoted("\t"),
    *(way(mark) for mark in ",;|" for way in (Quoted, Plain)),
)


class Kind:
    """A table with the data set's columns. The lab's data sets know more of their forms."""

    def __init__(self, dataset: DataSet) -> None:
        self.dataset = dataset
        self.columns: Columns = tuple(dataset.columns)
        self.noun = f"a file of {dataset.name}"
        separator = dataset.file_separator if isinstance(dataset, Delimited) else "\t"
        self.canonical: Plain = Plain("\t")
        self.splitters: tuple[Plain, ...] = (
            self.canonical if separator == "\t" else Quoted(separator),
        )
        self.orders: list[Columns] = [self.columns]  # of the columns, where no header gives one
        self.shaped: list[Arrangement] = []
        self.shapes = {  # what a good row's cells look like
            name: _WHOLE_OR_ROUNDED if kind is int else "[+-]?[0-9.][0-9.eE+-]*"
            for name, kind in dataset.columns.items()
            if kind is not str
        }
        self.names: dict[str, str] = {}  # what else a header may call each column, in lower case
        self.losses = {name: ROUNDED for name, kind in dataset.columns.items() if kind is int}
        self.trace = re.escape(separator) if len(self.columns) > 1 else ""  # even in a bad row
        self.example = separator.join(dataset.columns)

    def describe(self, columns: Columns, sample: Sample) -> str:
        return self.dataset.name

    def repairs(self, splitter: Plain, sample: Sample) -> Repairs:
        """Undo what a spreadsheet did to a whole column. An odd value here and there is bad."""
        integers = [name for name in sample if self.dataset.columns.get(name) is int]
        return [
            {name: _without_formatting(pl.col(name))}
            for name in integers
            if mostly(sample[name], f"(?!{_INTEGER}$){_WHOLE}")
        ]

    def refusals(self, splitter: Plain) -> dict[str, pl.Expr]:
        """The rows that no canonical line can hold."""
        if splitter == Plain("\t"):
            return {}
        tabs = (pl.col(name).str.contains("\t", literal=True) for name in self.dataset.columns)
        return {"a tab within a field": pl.any_horizontal(tabs)}


class SearchLog(Kind):
    def __init__(self) -> None:
        super().__init__(SOGOU)
        self.noun = "a search log"
        self.splitters = _SPREADSHEET
        self.orders += [
            ("time", "uid", "keyword", "rank order", "url"),
            (*self.columns, None, None, None, None),
        ]
        self.shaped = [(_bracketed(mark), self.columns) for mark in ",; "]
        self.shapes |= {
            "time": f"{TIME}|{_LONG}|{ROUNDED}",
            "rank order": f"{_INTEGER} +{_INTEGER}",
        }
        self.names = {  # "rank of the URL" and "user's click order" must be met first
            "rank": "rank|position|排名|排序|名次",
            "order": "order|seq|click.?n|顺序|次序",
            "url": "url|link|网址|链接|地址",
            "keyword": "key.?word|query|term|word|词|关键字",
            "time": "time|date|^ts$|时间|日期",
            "uid": "uid|user|cookie|session|用户|^id$",
        }
        self.losses = {"time": f"{ROUNDED}|{WITHOUT_SECONDS}", "uid": ROUNDED}
        self.trace = f'^"?(?:{TIME})|^(?:[^\t]*\t){{4}}'
        self.example = "20111230000005, uid, keyword, rank, order and URL, with tabs between"

    def describe(self, columns: Columns, sample: Sample) -> str:
        if _is_2008(sample):
            return "2008 layout"
        return "extended 2011 layout" if columns == self.orders[-1] else "2011 layout"

    def repairs(self, splitter: Plain, sample: Sample) -> Repairs:
        repairs = super().repairs(splitter, sample) + time_repairs(sample["time"])
        if mostly(sample["time"], _LONG):
            repairs.append({"time": _without_formatting(pl.col("time"))})
        if "rank order" in sample:
            pair = pl.col("rank order").str.splitn(" ", 2).struct
            repairs.append({"rank": pair[0], "order": pair[1].str.strip_chars_start(" ")})
        if "rank order" in sample or (_is_2008(sample) and mostly(sample["keyword"], r"\[.*\]")):
            keyword = pl.col("keyword")
            bracketed = keyword.str.starts_with("[") & keyword.str.ends_with("]")
            inner = keyword.str.strip_prefix("[").str.strip_suffix("]")
            repairs.append({"keyword": pl.when(bracketed).then(inner).otherwise(keyword)})
        return repairs

    def refusals(self, splitter: Plain) -> dict[str, pl.Expr]:
        rounded = pl.col("uid").str.contains(f"^{ROUNDED}$")
        return {"a spreadsheet has rounded the uid": rounded, **super().refusals(splitter)}


class ShoppingLog(Kind):
    def __init__(self) -> None:
        super().__init__(SHOPPING)
        self.noun = "a shopping log"
        self.splitters = _SPREADSHEET
        fields = "([^-]*)-(.*)-([^-]*)-([^-]*)"
        self.canonical = Shaped("-", fields)
        in_one_cell = Shaped("-", f'"{fields}"', "quoted")
        self.shaped = [(self.canonical, self.columns), (in_one_cell, self.columns)]
        self.shapes["email"] = ".*@.*"
        self.names = {
            "email": "mail|address|邮",
            "millis": "milli|time|^ts$|^ms$|时间|毫秒",
            "item": "item|product|goods|commodity|商品|物品",
            "id": "id$|^no$|序号|编号",
        }
        self.trace = r"^[0-9]+-.*-|^\W?[0-9]+\W[^@]*@"
        self.example = "17-4410236@126.com-tablet pc-1400000000123"

    def describe(self, columns: Columns, sample: Sample) -> str:
        return "shopping log"

    def refusals(self, splitter: Plain) -> dict[str, pl.Expr]:
        # The scan would take what stands before such a hyphen for a part of the address.
        return {
            f"a hyphen in the {name}": pl.col(name).str.contains("-", literal=True)
            for name in ("id", "item", "millis")
        }


class NumberList(Kind):
    def __init__(self) -> None:
        super().__init__(NUMBERS)
        self.noun = "a list of numbers"
        self.canonical = Shaped("\t", "[ \t]*([^\t]*)[ \t]*")
        self.shaped = [(self.canonical, self.columns)]
        self.splitters = _SPREADSHEET
        self.names = {
            "number": "^(random.?)?(num(ber)?s?|values?|int(eger)?s?|n)$|^(随机|整)?数[字值据]?$"
        }
        self.trace = r'^\s*"?[+-]?[0-9][\w.]*"?\s*$'
        self.example = "one integer, such as -42; of several columns, head one `number`"

    def repairs(self, splitter: Plain, sample: Sample) -> Repairs:
        numbers = sample["number"]
        in_millions = any(re.search("[0-9](?:[^0-9][0-9]{3}){2}", number) for number in numbers)
        if mostly(numbers, _GROUPED) and not (isinstance(splitter, Quoted) and in_millions):
            raise Unfit(
                f"is ambiguous: {max(numbers, key=len)} may be one integer, a fraction or several "
                "numbers. Save one plain integer on each line."
            )
        return super().repairs(splitter, sample)


@cache
def lab_kinds() -> dict[str, Kind]:
    return {kind.dataset.name: kind for kind in (SearchLog(), ShoppingLog(), NumberList())}


def kind_of(dataset: DataSet) -> Kind:
    return Kind(dataset) if isinstance(dataset, Delimited) else lab_kinds()[dataset.name]


def mostly(values: list[str], pattern: str) -> bool:
    return 2 * len(list(filter(re.compile(pattern).fullmatch, values))) > len(values)


def _is_2008(sample: Sample) -> bool:
    return mostly(sample["time"], "[0-9]{1,2}:.*")


def _bracketed(mark: str) -> Shaped:
    """The 2008 layout, whose brackets show where a keyword ends. A quoted URL would mean CSV."""
    gap = "[ \t]+" if mark == " " else mark
    ranks = f"({_INTEGER})(?:{gap}| )({_INTEGER})"
    cells = ["([0-9:]+)", f"([^{mark}\t]*)", r"(\[.*?\])", ranks, '((?:[^"].*)?)']
    return Shaped(mark, gap.join(cells))


def _without_formatting(cell: pl.Expr) -> pl.Expr:
    digits = cell.str.replace_all("[.]0+$|[^0-9+-]", "")
    return pl.when(cell.str.contains(f"^{_WHOLE}$")).then(digits).otherwise(cell)
