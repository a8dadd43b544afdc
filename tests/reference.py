"""What the lab computes, in the slowest and plainest way, sharing no code with the product.

rows, rejected = read("sogou", [log_bytes])
results["keyword-records"](rows, keyword="电影")  # the bytes of keyword-records.tsv
"""

import re
from collections import Counter, defaultdict, namedtuple
from datetime import datetime, time

Click = namedtuple("Click", "time hour uid keyword rank order url")
Purchase = namedtuple("Purchase", "id address item millis")


def integer(text):
    if not re.fullmatch(r"[+-]?[0-9]+", text) or not -(2**63) <= int(text) < 2**63:
        raise ValueError(f"not a 64-bit integer: {text!r}")
    return int(text)


def hour_of(text):
    if match := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)", text, re.ASCII):
        return datetime(*map(int, match.groups())).hour
    if match := re.fullmatch(r"(\d\d):(\d\d):(\d\d)", text, re.ASCII):
        return time(*map(int, match.groups())).hour
    raise ValueError(f"not a time: {text!r}")


def click(line):
    when, uid, keyword, rank, order, url = line.split("\t")
    if not uid:
        raise ValueError("no uid")
    return Click(when, hour_of(when), uid, keyword, integer(rank), integer(order), url)


def purchase(line):
    number, rest = line.split("-", 1)
    address, item, millis = rest.rsplit("-", 2)
    if "@" not in address:
        raise ValueError("no domain")
    return Purchase(integer(number.strip(" \t")), address, item, integer(millis.strip(" \t")))


PARSERS = {
    "sogou": click,
    "shopping": purchase,
    "numbers": lambda line: integer(line.strip(" \t")),
    "text": lambda line: line,
}


def read(dataset, files):
    """Return the good rows, and (file index from 0, line number from 1) for each bad one."""
    rows, rejected = [], []
    for index, content in enumerate(files):
        # Unlike those of a str, the lines of bytes end only at LF, CRLF and CR.
        for number, raw in enumerate(content.splitlines(), start=1):
            try:
                line = raw.decode("utf-8").lstrip("\ufeff")
                if line.strip(" \t\f"):
                    rows.append(PARSERS[dataset](line))
            except ValueError:
                rejected.append((index, number))
    return rows, rejected


def tsv(lines):
    return "".join("\t".join(map(str, fields)) + "\n" for fields in lines).encode()


def counted(keys):
    """Count in order of the key. Python's order of code points is the byte order of UTF-8."""
    return tsv(sorted(Counter(keys).items()))


def commonest(keys, top):
    return tsv(sorted(Counter(keys).items(), key=lambda item: (-item[1], item[0]))[:top])


def containing(rows, keyword):
    return [row for row in rows if keyword in row.keyword]


def keyword_records(rows, keyword="仙剑奇侠传"):
    searches = defaultdict(list)
    for row in containing(rows, keyword):
        searches[row.uid].append(row.keyword)
    return tsv((uid, *searches[uid], "") for uid in sorted(searches))


def rank_order_users(rows, rank_below=3, order_above=2):
    return counted(row.uid for row in rows if row.rank < rank_below and row.order > order_above)


def morning_searchers(rows, from_hour=7, to_hour=9, keyword="赶集网"):
    return keyword_records([row for row in rows if from_hour <= row.hour < to_hour], keyword)


def sort_by_rank(rows):
    ranked = sorted(rows, key=lambda row: -row.rank)
    return tsv((row.time, row.uid, row.keyword, row.order, row.url, row.rank) for row in ranked)


def keyword_counts(rows, keyword="仙剑奇侠"):
    return counted(row.uid for row in containing(rows, keyword))


def split_scan(rows, keyword="电影", split_size=None):
    """The size of the splits must make no difference."""
    return tsv((row.uid, 1) for row in containing(rows, keyword))


def page_views(rows):
    views = sum(any(character > " " for character in row.keyword) for row in rows)
    return tsv([("非空关键词的PV访问量总计：", views)])


def email_domains(rows):
    return counted(row.address[row.address.rindex("@") :].lower() for row in rows)


def word_count(rows):
    return counted(word for line in rows for word in re.findall(r"[^ \t\r\n\f]+", line))


def top_n(rows, top=10):
    return tsv([number] for number in sorted(set(rows), reverse=True)[:top])


def log_totals(rows):
    return tsv(
        [
            ("rows", len(rows)),
            ("uids", len({row.uid for row in rows})),
            ("keywords", len({row.keyword for row in rows})),
            ("urls", len({row.url for row in rows})),
        ]
    )


def top_keywords(rows, top=50):
    return commonest((row.keyword for row in rows), top)


def top_urls(rows, top=50):
    return commonest((row.url for row in rows), top)


def top_users(rows, top=50):
    return commonest((row.uid for row in rows), top)


def hourly_traffic(rows):
    uids = defaultdict(list)
    for row in rows:
        uids[row.hour].append(row.uid)
    return tsv((f"{hour:02}", len(uids[hour]), len(set(uids[hour]))) for hour in sorted(uids))


def clicks_per_user(rows):
    return counted(Counter(row.uid for row in rows).values())


def rank_profile(rows):
    return counted(row.rank for row in rows)


def keyword_lengths(rows):
    return counted(len(row.keyword) for row in rows)


def typed_urls(rows):
    typed = containing(rows, "www")
    followed = [row for row in typed if row.keyword in row.url]
    return tsv([("typed", len(typed)), ("followed", len(followed))])


results = {
    "keyword-records": keyword_records,
    "rank-order-users": rank_order_users,
    "morning-searchers": morning_searchers,
    "sort-by-rank": sort_by_rank,
    "keyword-counts": keyword_counts,
    "split-scan": split_scan,
    "page-views": page_views,
    "email-domains": email_domains,
    "word-count": word_count,
    "top-n": top_n,
    "log-totals": log_totals,
    "top-keywords": top_keywords,
    "top-urls": top_urls,
    "top-users": top_users,
    "hourly-traffic": hourly_traffic,
    "clicks-per-user": clicks_per_user,
    "rank-profile": rank_profile,
    "keyword-lengths": keyword_lengths,
    "typed-urls": typed_urls,
}

# The data set that each result is computed from.
datasets = dict.fromkeys(results, "sogou") | {
    "email-domains": "shopping",
    "word-count": "text",
    "top-n": "numbers",
}
