-- The lab in DuckDB's SQL. duckdb_peer.py supplies log, shopping, numbers and text.
-- A name in lower case is a relation that jobs share; any other is a job, whose last
-- statement gives its result.

-- name: users
SELECT uid, count(*) AS n FROM log GROUP BY uid

-- name: keywords
SELECT keyword, count(*) AS n FROM log GROUP BY keyword

-- name: urls
SELECT url, count(*) AS n FROM log GROUP BY url

-- name: KeywordRecords
-- A table's rowid is the input order, and far cheaper than numbering a scan.
CREATE TEMP TABLE matches AS
SELECT uid, keyword FROM log WHERE contains(keyword, coalesce(getvariable('wanted'), '仙剑奇侠传'));
SELECT uid, string_agg(keyword || chr(9), '' ORDER BY rowid) FROM matches GROUP BY uid ORDER BY uid

-- name: RankOrderUsers
SELECT uid, count(*) FROM log WHERE rank < 3 AND click > 2 GROUP BY uid ORDER BY uid

-- name: MorningSearchers
CREATE TEMP TABLE morning AS
SELECT uid, keyword FROM log
WHERE contains(keyword, coalesce(getvariable('wanted'), '赶集网')) AND time // 10000 % 100 IN (7, 8);
SELECT uid, string_agg(keyword || chr(9), '' ORDER BY rowid) FROM morning GROUP BY uid ORDER BY uid

-- name: SortByRank
-- One string under one integer key is far quicker to sort than six columns under two.
SELECT rank_last FROM log ORDER BY log.rowid - rank * 4294967296

-- name: KeywordCounts
SELECT uid, count(*) FROM log
WHERE contains(keyword, coalesce(getvariable('wanted'), '仙剑奇侠'))
GROUP BY uid ORDER BY uid

-- name: SplitScan
SELECT uid, 1 FROM log WHERE contains(keyword, coalesce(getvariable('wanted'), '电影'))

-- name: PageViews
-- The comparison settles all but the keywords that start with a space or a control character.
SELECT '非空关键词的PV访问量总计：', count(*) FROM log
WHERE CASE WHEN keyword >= '!' THEN true ELSE regexp_matches(keyword, '[^\x00-\x20]') END

-- name: EmailDomains
SELECT '@' || lower(host) AS domain, sum(n)
FROM (SELECT split_part(address, '@', -1) AS host, count(*) AS n FROM shopping GROUP BY host)
GROUP BY domain ORDER BY domain

-- name: WordCount
SELECT word, count(*)
FROM (SELECT unnest(string_split(replace(replace(line, chr(9), ' '), chr(12), ' '), ' ')) AS word FROM text)
WHERE word <> '' GROUP BY word ORDER BY word

-- name: TopN
-- DISTINCT over everything takes three times as long, and is needed only with many repeats.
CREATE TEMP TABLE largest AS FROM numbers ORDER BY number DESC LIMIT 1000;
SET VARIABLE source = (SELECT if(count(DISTINCT number) >= 10, 'largest', 'numbers') FROM largest);
SELECT DISTINCT number FROM query_table(getvariable('source')) ORDER BY number DESC LIMIT 10

-- name: LogTotals
SELECT unnest(['rows', 'uids', 'keywords', 'urls']), unnest([clicks, a, b, c])
FROM (SELECT coalesce(sum(n), 0) AS clicks, count(*) AS a FROM users),
    (SELECT count(*) AS b FROM keywords),
    (SELECT count(*) AS c FROM urls)

-- name: TopKeywords
SELECT keyword, n FROM keywords ORDER BY n DESC, keyword LIMIT 50

-- name: TopUrls
SELECT url, n FROM urls ORDER BY n DESC, url LIMIT 50

-- name: TopUsers
SELECT uid, n FROM users ORDER BY n DESC, uid LIMIT 50

-- name: HourlyTraffic
SELECT printf('%02d', hour), sum(n), count(*)
FROM (SELECT time // 10000 % 100 AS hour, count(*) AS n FROM log GROUP BY hour, uid)
GROUP BY hour ORDER BY hour

-- name: ClicksPerUser
SELECT n, count(*) FROM users GROUP BY n ORDER BY n

-- name: RankProfile
SELECT rank, count(*) FROM log GROUP BY rank ORDER BY rank

-- name: KeywordLengths
SELECT length(keyword) AS characters, count(*) FROM log GROUP BY characters ORDER BY characters

-- name: TypedUrls
SELECT unnest(['typed', 'followed']), unnest([count(*), count(*) FILTER (contains(url, keyword))])
FROM log WHERE contains(keyword, 'www')
