"""The exercises in plain Python, from `{file name: text}` for each data set to result lines.

A `mistake` makes an exercise go wrong as students' programs do.
"""

import math
import re
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, permutations

PREFIXES = ["136", "137", "138", "139"]


def read(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes().decode() for file in files}


def lines_of(files):
    lines = (line for name in sorted(files) for line in re.split("\r\n|\r|\n", files[name]))
    return [line for line in lines if line.strip(" \t\f")]


def fields_of(files, separator="\t"):
    return [[field.strip(" ") for field in line.split(separator)] for line in lines_of(files)]


def words_of(text):
    return re.findall("[^ \t\r\n\f]+", text)


def names_in(field):
    return {name.strip(" ") for name in field.split(",")} - {""}


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(sorted(groups.items()))


def dedupe(data):
    return sorted(set(lines_of(data["lines"])))


def rank_numbers(data, mistake=""):
    numbers = sorted(map(int, lines_of(data["numbers"])))
    if mistake == "small positive numbers":  # all that is out of range lands in part 0
        numbers.sort(key=lambda number: number // 21_742 if 0 <= number <= 65_223 else 0)
    parts = [numbers]
    if mistake == "places in each reducer":
        parts = [[n for n in numbers if n < 0], [n for n in numbers if n >= 0]]
    return [f"{place}\t{number}" for part in parts for place, number in enumerate(part, 1)]


def average_scores(data, mistake=""):
    def means(pairs):
        return {name: Fraction(sum(each), len(each)) for name, each in grouped(pairs).items()}

    def scores(files):
        return [(name, int(score)) for name, score in map(words_of, lines_of(files))]

    pairs = scores(data["scores"])
    if mistake == "reducer as combiner":
        pairs = [p for text in data["scores"].values() for p in means(scores({"": text})).items()]
    lines = []
    for name, mean in means(pairs).items():
        hundredths = int((int(mean) if mistake == "integer division" else mean) * 200 + 1) // 2
        lines.append(f"{name}\t{hundredths // 100}.{hundredths % 100:02}")
    return lines


def phone_flow(data, mistake=""):
    def number(text):
        return int(text) if text.isdigit() else 0

    at = 4 if mistake == "fields from the start" else -3
    rows = ((row[1], (number(row[at]), number(row[at + 1]))) for row in fields_of(data["flow"]))
    lines = []
    for phone, flows in grouped(rows).items():
        up, down = map(sum, zip(*flows, strict=True))
        sums = [up, down, sum(flows[-1]) if mistake == "last row's total" else up + down]
        if mistake == "32 bits":
            sums = [(each + 2**31) % 2**32 - 2**31 for each in sums]
        lines.append("\t".join([phone, *map(str, sums)]))
    return lines


def part_of(line):
    return PREFIXES.index(line[:3]) if line[:3] in PREFIXES else 4


def phone_flow_by_prefix(data, mistake=""):
    return sorted(phone_flow(data), key=None if mistake == "no partitioner" else part_of)


def joined(orders, data, mistake=""):
    names = grouped(fields_of(data["products"]))
    unknown = [""] * (mistake == "unmatched orders")
    return [
        f"{order}\t{name}\t{int(amount)}"
        for order, product, amount in orders
        for name in names.get(product, unknown)
    ]


def order_lookup(data):
    return joined(fields_of(data["orders"]), data)


def order_join(data, mistake=""):
    groups = grouped((order[1], order) for order in fields_of(data["orders"])).values()
    if mistake == "reused value":
        groups = [[group[-1]] * len(group) for group in groups]
    return joined([order for group in groups for order in group], data, mistake)


def grandparents(data, mistake=""):
    rows = list(map(words_of, lines_of(data["family"])))
    rows = [row for row in rows if row != ["child", "parent"] or mistake == "header as data"]
    children = grouped(map(reversed, rows))
    most = 10 if mistake == "arrays of ten" else None
    pairs = {(young, old) for person, old in rows for young in children.get(person, [])[:most]}
    return ["\t".join(pair) for pair in sorted(pairs)]


def dearest_items(data, top=1, mistake=""):
    value = str if mistake == "prices as text" else Fraction
    reducers = 2 if mistake == "no partitioner" else 1  # the price then helps to choose the reducer
    rows = fields_of(data["items"])
    groups = grouped(((row[0], sum(row[2].encode()) % reducers), row) for row in rows).values()
    ranked = (sorted(group, key=lambda row: value(row[2]), reverse=True) for group in groups)
    return ["\t".join(row) for group in ranked for row in group[:top]]


def max_temperature(data, mistake=""):
    readings = (
        (line[15:19], int(line[87:92]))
        for line in lines_of(data["weather"])
        if line[92] in "01459" and (line[87:92] != "+9999" or mistake == "9999 counted")
    )
    start = [0] * (mistake == "starts at 0")
    return [f"{year}\t{max(start + each)}" for year, each in grouped(readings).items()]


def postings(data, mistake=""):
    once = set if mistake == "once for each line" else list
    folder = "/input/" * (mistake == "whole path")
    found = (
        (word, folder + name)
        for name, text in sorted(data["documents"].items())
        for line in text.split("\n")
        for word in once(words_of(line))
    )
    return {word: Counter(files) for word, files in grouped(found).items()}


def inverted_index(data, mistake=""):
    return [
        f"{word}\t" + ";".join(f"{file}:{count}" for file, count in files.items())
        for word, files in postings(data, mistake).items()
    ]


def tf_idf(data):
    total = sum(bool(words_of(text)) for text in data["documents"].values())
    return [
        f"{word}\t{file}\t{count * math.log10(total / len(files)):.6f}"
        for word, files in postings(data).items()
        for file, count in files.items()
    ]


def common_friends(data, mistake=""):
    rows = fields_of(data["friends"], ":")
    listed_by = grouped((friend, person) for person, names in rows for friend in names_in(names))
    two_of = permutations if mistake == "both ways" else combinations
    shared = grouped(
        (pair, friend) for friend, all_ in listed_by.items() for pair in two_of(sorted({*all_}), 2)
    )
    return [f"{a}-{b}\t{','.join(friends)}" for (a, b), friends in shared.items()]


def page_rank(data, rounds=10, mistake=""):
    links = defaultdict(set)
    for page, *names in fields_of(data["links"]):
        links[page] |= names_in("".join(names))
    pages = sorted(set(links).union(*links.values()))
    if mistake == "page with no links":
        pages = [page for page in pages if links[page]]
    ranks = dict.fromkeys(pages, 1)
    for _ in range(rounds):
        shares = grouped((to, ranks[p] / len(links[p])) for p in pages for to in links[p])
        ranks = {page: 0.15 + 0.85 * sum(shares.get(page, [])) for page in pages}
        if mistake == "rounding":
            ranks = {page: round(rank, 6) for page, rank in ranks.items()}
    return [f"{page}\t{rank:.6f}" for page, rank in ranks.items()]


def k_means(data, k=3, rounds=20):
    points = [(float(x), float(y)) for x, y in fields_of(data["points"], ",")]
    centres = list(dict.fromkeys(points))[:k]

    def nearest(x, y):
        distances = [(x - a) * (x - a) + (y - b) * (y - b) for a, b in centres]
        return distances.index(min(distances))

    for _ in range(rounds):
        clusters, old = grouped((nearest(*point), point) for point in points), list(centres)
        for index, cluster in clusters.items():
            centres[index] = tuple(sum(axis) / len(axis) for axis in zip(*cluster, strict=True))
        if all(math.dist(*move) < 1e-9 for move in zip(old, centres, strict=True)):
            break
    return [
        f"{index}\t{x:.6f}\t{y:.6f}\t{len(clusters.get(index, []))}"
        for index, (x, y) in enumerate(centres)
    ]


def page_hits(data):
    urls = (line.split('"')[1].split(" ")[1] for line in lines_of(data["access-log"]))
    hits = Counter(url.partition("?")[0] for url in urls)
    return [f"{path}\t{count}" for path, count in sorted(hits.items())]


EXERCISES = {
    exercise.__name__.replace("_", "-"): exercise
    for exercise in (
        *(dedupe, rank_numbers, average_scores, phone_flow, phone_flow_by_prefix, order_join),
        *(order_lookup, grandparents, dearest_items, max_temperature, inverted_index, tf_idf),
        *(common_friends, page_rank, k_means, page_hits),
    )
}
_DECIMALS = {"tf-idf": [2], "page-rank": [1], "k-means": [1, 2]}


def agree(name, lines, expected):
    """Equal, but that six decimals may be off by one in the last."""

    def alike(at, field, other):
        if at in _DECIMALS.get(name, ()) and re.fullmatch(r"-?[0-9]+\.[0-9]{6}", field):
            return abs(Fraction(field) - Fraction(other)) <= Fraction(1, 10**6)
        return field == other

    def same(line, other):
        fields, others = line.split("\t"), other.split("\t")
        return len(fields) == len(others) and all(
            map(alike, range(len(fields)), fields, others, strict=True)
        )

    return lines == expected or (
        len(lines) == len(expected) and all(map(same, lines, expected, strict=True))
    )


def wrong_results(output, expected):
    """The names of the results in an output folder that are not as expected."""
    found = {name: (output / "results" / f"{name}.tsv").read_bytes().decode() for name in expected}
    return [
        name for name in expected if not agree(name, found[name].split("\n")[:-1], expected[name])
    ]
