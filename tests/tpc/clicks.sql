-- A wide table of page views, and queries in the manner of ClickBench. The first statement is DuckDB's, and is given the rows.
-- The others run on any engine, and each has one right answer. Cubes and higher powers make some values far commoner than others.
CREATE TABLE views AS
WITH drawn AS (
  SELECT i, (hash(i, 1) % 1000003) / 1000003 AS a, (hash(i, 2) % 1000003) / 1000003 AS b, (hash(i, 3) % 1000003) / 1000003 AS c,
    (hash(i // 4, 4) % 100000007) / 100000007 AS d, (hash(i, 5) >> 1)::BIGINT AS h, (hash(i // 4, 6) >> 1)::BIGINT AS visit,
    ['red', 'kettle', 'winter', 'cheap', 'review', 'garden', 'phone', 'map', 'recipe', 'train', 'weather', 'used', 'bicycle', 'film',
     'погода', 'купить', 'news', 'hotel', 'search', 'flat', 'shoes', 'music', 'job'] AS words
  FROM range($rows) AS numbers(i)
), keyed AS (
  SELECT *, floor(pow(a, 4) * 6000)::INT AS site, floor(pow(b, 3) * $rows / 3)::BIGINT AS page, floor(pow(c, 3) * $rows / 8)::BIGINT AS phrase,
    (hash(floor(pow(d, 2) * $rows / 3)::BIGINT) >> 1)::BIGINT AS person
  FROM drawn
)
SELECT h AS view_id, person AS user_id, site AS site_id, visit AS visit_id,
  TIMESTAMP '2026-07-01' + to_seconds(i * 2592000 // $rows + h % 600) AS at_time, DATE '2026-07-01' + (i * 30 // $rows)::INT AS on_day,
  (person % 4294967291 - 2147483645)::INT AS address, floor(pow(person % 1000 / 1000, 3) * 9000)::INT AS region_id,
  'https://' || if(page % 3 = 0, 'www.', '') || words[page % 23 + 1] || page % 977 || '.example/' || words[page // 23 % 23 + 1] || '/item?id=' || page || '&ref=' || page * 7919 % 100003 AS url,
  words[page % 23 + 1] || ' ' || words[page // 23 % 23 + 1] || ' ' || words[page // 529 % 23 + 1] || if(page % 41 = 0, ' - Search', ' | Shop ') || page % 5003 AS title,
  if(h % 5 = 0, '', 'http://' || if(site % 2 = 0, 'www.', '') || words[site % 23 + 1] || site || '.example/r/' || phrase || '?from=' || words[phrase % 23 + 1]) AS referrer,
  if(h % 7 > 0, '', words[phrase % 23 + 1] || ' ' || words[phrase // 23 % 23 + 1] || ' ' || phrase // 529) AS phrase,
  if(h % 7 > 0, 0, h // 7 % 31 + 1)::SMALLINT AS engine_id, if(h % 150 = 0, h // 150 % 18 + 1, 0)::SMALLINT AS advert_id,
  if(person % 17 = 0, words[person // 17 % 23 + 1] || 'Phone', '') AS device, (person % 9)::SMALLINT AS maker_id,
  [1024, 1280, 1366, 1440, 1920, 2560, 390, 412][person % 8 + 1]::SMALLINT AS screen_width, [768, 800, 900, 1080, 1440, 844][person % 6 + 1]::SMALLINT AS screen_height,
  (visit % 1400 + 300)::SMALLINT AS window_width, (visit // 1400 % 700 + 300)::SMALLINT AS window_height,
  (h % 11 = 0)::SMALLINT AS is_reload, (h % 37 = 0)::SMALLINT AS is_link, (h % 211 = 0)::SMALLINT AS is_download, (h % 13 = 0)::SMALLINT AS is_robot,
  (h // 13 % 10 - 1)::SMALLINT AS source_id, (hash(page) >> 1)::BIGINT AS url_hash, (hash(site, phrase) >> 1)::BIGINT AS referrer_hash,
  ['en', 'de', 'ru', 'fr', 'ja', 'pt'][person % 6 + 1] AS lang, 'Mozilla/5.0 (' || words[person % 23 + 1] || ') Engine/' || person % 211 AS agent,
  (h % 3000)::INT AS load_ms, (h // 3000 % 400)::INT AS connect_ms, (h // 17 % 90)::INT AS lookup_ms, (h // 19 % 100000)::INT AS bytes,
  if(h % 97 = 0, h // 97 % 50000 / 100, NULL)::DECIMAL(10, 2) AS price, a * b AS score, (person % 60 + 14)::SMALLINT AS age,
  if(h % 23 = 0, 'spring' || h // 23 % 40, NULL) AS campaign, (person % 25 - 12)::SMALLINT AS zone, (h % 500 = 0)::SMALLINT * 404::SMALLINT AS fault, site % 64 AS shard
FROM keyed;

SELECT count(*) FROM views;
SELECT count(*) FROM views WHERE advert_id <> 0;
SELECT sum(advert_id), count(*), avg(screen_width), sum(price) FROM views;
SELECT count(DISTINCT user_id) FROM views;
SELECT count(DISTINCT phrase) FROM views;
SELECT min(on_day), max(on_day), min(load_ms), max(bytes) FROM views;
SELECT advert_id, count(*) AS n FROM views WHERE advert_id <> 0 GROUP BY 1 ORDER BY n DESC, 1;
SELECT region_id, count(DISTINCT user_id) AS n FROM views GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT region_id, sum(advert_id), count(*) AS n, avg(screen_width), count(DISTINCT user_id) FROM views GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT maker_id, device, count(DISTINCT user_id) AS n FROM views WHERE device <> '' GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10;
SELECT phrase, count(*) AS n FROM views WHERE phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT phrase, count(DISTINCT user_id) AS n FROM views WHERE phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT user_id, count(*) AS n FROM views GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT user_id, phrase, count(*) AS n FROM views GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10;
SELECT user_id, minute(at_time) AS m, phrase, count(*) AS n FROM views GROUP BY 1, 2, 3 ORDER BY n DESC, 1, 2, 3 LIMIT 10;
SELECT count(*) FROM views WHERE visit_id = 4611686018427387904 OR user_id = 1234567890123456789;
SELECT count(*) FROM views WHERE url LIKE '%search%';
SELECT phrase, min(url), count(*) AS n FROM views WHERE url LIKE '%search%' AND phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT phrase, min(url), min(title), count(*) AS n, count(DISTINCT user_id) FROM views
  WHERE title LIKE '%Search%' AND url NOT LIKE '%.search%' AND phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT * FROM views WHERE url LIKE '%search%' ORDER BY at_time, view_id LIMIT 10;
SELECT phrase FROM views WHERE phrase <> '' ORDER BY at_time, phrase LIMIT 10;
SELECT phrase FROM views WHERE phrase <> '' ORDER BY phrase LIMIT 10;
SELECT site_id, avg(length(url)) AS l, count(*) FROM views WHERE url <> '' GROUP BY 1 HAVING count(*) > 1000 ORDER BY l DESC, 1 LIMIT 25;
SELECT regexp_extract(referrer, '^https?://(?:www[.])?([^/]+)/.*$', 1) AS host, avg(length(referrer)) AS l, count(*), min(referrer) FROM views
  WHERE referrer <> '' GROUP BY 1 HAVING count(*) > 1000 ORDER BY l DESC, 1 LIMIT 25;
SELECT count(*) FROM views WHERE regexp_extract(title, '(kettle|bicycle) [a-z]+ (map|film)', 0) <> '';
SELECT lower(agent), count(*) AS n FROM views WHERE upper(title) LIKE 'RED %' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT sum(screen_width), sum(screen_width + 1), sum(screen_width + 2), sum(screen_width + 3), sum(screen_width + 4), sum(screen_width + 5), sum(screen_width + 6),
  sum(screen_width + 7), sum(screen_width + 8), sum(screen_width + 9), sum(screen_width + 10), sum(screen_width + 11), sum(screen_width + 12) FROM views;
SELECT engine_id, address, count(*) AS n, sum(is_reload), avg(screen_width) FROM views WHERE phrase <> '' GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10;
SELECT view_id, address, count(*) AS n, sum(is_reload), avg(screen_width) FROM views GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10;
SELECT url, count(*) AS n FROM views GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT address, address / 2 AS half, address % 7 AS rest, count(*) AS n FROM views GROUP BY 1, 2, 3 ORDER BY n DESC, 1 LIMIT 10;
SELECT title, count(*) AS n FROM views WHERE site_id = 0 AND on_day BETWEEN DATE '2026-07-01' AND DATE '2026-07-20' AND is_robot = 0 AND is_reload = 0
  GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;
SELECT source_id, engine_id, CASE WHEN engine_id = 0 AND advert_id = 0 THEN referrer ELSE '' END AS origin, url, count(*) AS n FROM views
  WHERE site_id = 0 AND is_reload = 0 GROUP BY 1, 2, 3, 4 ORDER BY n DESC, 1, 2, 3, 4 LIMIT 10 OFFSET 1000;
SELECT window_width, window_height, count(*) AS n FROM views WHERE site_id = 1 AND on_day >= DATE '2026-07-25' AND source_id IN (-1, 6)
  GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10 OFFSET 100;
SELECT hour(at_time) AS h, minute(at_time) AS m, count(*) FROM views WHERE site_id = 0 AND on_day = DATE '2026-07-14' GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 10;
