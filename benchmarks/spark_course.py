"""The course's exercises as PySpark DataFrames, from the same text files to folders of parts.

Like the other peers, this one expects the generated data, and checks no row.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from math import dist
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as f

_CORES = os.cpu_count() or 1
_SETTINGS = {
    "spark.master": f"local[{_CORES}]",
    "spark.driver.memory": "6g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": str(2 * _CORES),  # its 200 are meant for a cluster
}
_SIX_DECIMALS = "decimal(18, 6)"


class Course:
    """A method for each result file, and named after it."""

    def __init__(self, spark: SparkSession, data: Path) -> None:
        self.spark = spark
        self.data = data

    def _table(self, name: str, separator: str, columns: str) -> DataFrame:
        return self.spark.read.csv(str(self.data / name), columns, sep=separator, quote="")

    def _lines(self, name: str) -> DataFrame:
        return self.spark.read.text(str(self.data / name))

    def dedupe(self) -> DataFrame:
        return self._lines("lines").distinct().sort("value")

    def rank_numbers(self) -> DataFrame:
        place = f.row_number().over(Window.orderBy("number"))
        return self._table("numbers", ",", "number long").select(place, "number")

    def average_scores(self) -> DataFrame:
        mean = f.expr("(200 * sum(score) + count(*)) div (2 * count(*)) * 0.01")
        scores = self._table("scores", " ", "name string, score long")
        return scores.groupBy("name").agg(mean).sort("name")

    @cached_property
    def _flow(self) -> DataFrame:
        fields = f.split("value", "\t")
        up, down = (f.element_at(fields, at).cast("long") for at in (-3, -2))
        phones = self._lines("flow").groupBy(fields[1].alias("phone"))
        return phones.agg(f.sum(up), f.sum(down), f.sum(up + down)).cache()

    def phone_flow(self) -> DataFrame:
        return self._flow.sort("phone")

    def phone_flow_by_prefix(self) -> DataFrame:
        return self._flow.sort(~f.col("phone").rlike("^13[6-9]"), "phone")

    def _orders(self) -> DataFrame:
        orders = self._table("orders", "\t", "id string, product string, amount long")
        products = self._table("products", "\t", "product string, name string")
        placed = orders.withColumn("place", f.monotonically_increasing_id())
        return placed.join(f.broadcast(products), "product")

    def order_join(self) -> DataFrame:
        return self._orders().sort("product", "place").select("id", "name", "amount")

    def order_lookup(self) -> DataFrame:
        return self._orders().select("id", "name", "amount")

    def grandparents(self) -> DataFrame:
        young = self._table("family", " ", "grandchild string, person string")
        both = young.join(young.toDF("person", "grandparent"), "person")
        return both.drop("person").distinct().sort("grandchild", "grandparent")

    def dearest_items(self) -> DataFrame:
        items = self._table("items", "\t", "id string, product string, price string")
        placed = items.withColumn("place", f.monotonically_increasing_id())
        dearest = Window.partitionBy("id").orderBy(f.col("price").cast("double").desc(), "place")
        first = placed.withColumn("place", f.row_number().over(dearest)).where("place = 1")
        return first.drop("place").sort("id")

    def max_temperature(self) -> DataFrame:
        line = f.col("value")
        tenths, quality = line.substr(88, 5).cast("int"), line.substr(93, 1)
        sound = self._lines("weather").where((tenths != 9999) & quality.isin(*"01459"))
        return sound.groupBy(line.substr(16, 4).alias("year")).agg(f.max(tenths)).sort("year")

    @cached_property
    def _words(self) -> DataFrame:
        word, file = f.explode(f.split("value", " ")), f.col("_metadata.file_name")
        words = self._lines("documents").select(word.alias("word"), file.alias("file"))
        return words.groupBy("word", "file").count().cache()

    def inverted_index(self) -> DataFrame:
        files = _listed(f.concat_ws(":", "file", "count"), ";")
        return self._words.groupBy("word").agg(files).sort("word")

    def tf_idf(self) -> DataFrame:
        files = self._words.select("file").distinct().count()
        weight = f.col("count") * f.log10(files / f.count("*").over(Window.partitionBy("word")))
        return self._words.select("word", "file", weight.cast(_SIX_DECIMALS)).sort("word", "file")

    def common_friends(self) -> DataFrame:
        friends = self._table("friends", ":", "a string, names string")
        listed = friends.select("a", _each_of("names").alias("friend"))
        pairs = listed.join(listed.toDF("b", "friend"), "friend").where("a < b")
        shared = pairs.groupBy("a", "b").agg(_listed(f.col("friend"), ",").alias("friends"))
        return shared.sort("a", "b").select(f.concat_ws("-", "a", "b"), "friends")

    def page_rank(self) -> DataFrame:
        """The graph is partitioned once, and only the shares are shuffled in each round."""
        links = self._table("links", "\t", "page string, names string")
        listed = links.select("page", f.array_distinct(f.split("names", ",")).alias("targets"))
        pages = listed.select("page").union(listed.select(f.explode("targets"))).distinct()
        graph = pages.join(listed, "page", "left").repartition(2 * _CORES, "page").cache()
        ranks = graph.withColumn("rank", f.lit(1.0))
        for _ in range(10):
            share = (f.col("rank") / f.size("targets")).alias("share")
            sent = ranks.select(share, "targets").select(
                f.explode("targets").alias("page"), "share"
            )
            received = sent.groupBy("page").agg(f.sum("share").alias("share")).hint("shuffle_hash")
            rank = 0.15 + 0.85 * f.coalesce("share", f.lit(0.0))
            ranks = graph.join(received, "page", "left").withColumn("rank", rank).drop("share")
        return (
            ranks.select("page", f.col("rank").cast(_SIX_DECIMALS)).localCheckpoint().sort("page")
        )

    def k_means(self) -> DataFrame:
        points = self._table("points", ",", "x double, y double").cache()
        centres = [tuple(point) for point in dict.fromkeys(points.head(1000))][:3]
        for _ in range(20):
            gaps = [
                (points.x - x) * (points.x - x) + (points.y - y) * (points.y - y)
                for x, y in centres
            ]
            nearest = f.when(gaps[0] == f.least(*gaps), 0).when(gaps[1] <= gaps[2], 1).otherwise(2)
            means = f.avg("x").alias("x"), f.avg("y").alias("y"), f.count("*").alias("n")
            rows = sorted(points.groupBy(nearest.alias("i")).agg(*means).collect())
            old, centres = centres, [(row.x, row.y) for row in rows]
            if max(map(dist, old, centres, strict=False)) < 1e-9:
                break
        found = self.spark.sql(f"VALUES {', '.join(str(tuple(row)) for row in rows)}")
        x, y = (f.col(name).cast(_SIX_DECIMALS) for name in ("col2", "col3"))
        return found.select("col1", x, y, "col4")

    def page_hits(self) -> DataFrame:
        path = f.regexp_extract("value", '"[A-Z]+ ([^ ?]+)', 1).alias("path")
        return self._lines("access-log").groupBy(path).count().sort("path")


def _each_of(names: str) -> Column:
    return f.explode(f.array_distinct(f.split(names, ",")))


def _listed(item: Column, separator: str) -> Column:
    return f.array_join(f.sort_array(f.collect_list(item)), separator)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has a folder for each data set")
    parser.add_argument("--output", type=Path, required=True, help="gets a folder for each result")
    parser.add_argument("jobs", nargs="+", metavar="JOB")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(_CORES) as pool:
        folders = {"spark.local.dir": scratch, "spark.sql.warehouse.dir": scratch}
        spark = SparkSession.builder.config(map={**_SETTINGS, **folders}).getOrCreate()
        course = Course(spark, options.data)

        def write(job: str) -> None:
            result = re.sub("(?<=.)(?=[A-Z])", "-", job).lower()
            compute: Callable[[], DataFrame] = getattr(course, result.replace("-", "_"))
            compute().write.csv(str(options.output / f"{result}.tsv"), sep="\t", quote="")

        list(pool.map(write, options.jobs))
        spark.stop()


if __name__ == "__main__":
    main()
