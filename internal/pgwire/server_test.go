package pgwire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/iskra-engine/iskra/internal/serve"
	"github.com/iskra-engine/iskra/internal/serve/servetest"
)

func TestConnecting(t *testing.T) {
	site := servetest.New(t)
	trust := site.Secure()
	config := listen(t, site)
	config.TLSConfig = trust
	connect(t, config).script(`CREATE DATABASE shop => CREATE DATABASE`)
	for want, change := range map[string]func(*pgx.ConnConfig){
		"28P01": func(c *pgx.ConnConfig) { c.Password += "!" },
		"28000": func(c *pgx.ConnConfig) { c.TLSConfig = nil },
		"3D000": func(c *pgx.ConnConfig) { c.Database = "nowhere" },
		"22023": func(c *pgx.ConnConfig) { c.RuntimeParams["client_encoding"] = "LATIN1" },
	} {
		wrong := config.Copy()
		change(wrong)
		if _, err := pgx.ConnectConfig(ctx, wrong); stateOf(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	config.Database, config.MaxProtocolVersion = "shop", "3.2"
	config.RuntimeParams = map[string]string{"options": `-c spark.sql.ansi.enabled=false --mine=a\ b`, "TimeZone": "GMT-3"}
	connect(t, config).script(`
		SELECT current_schema(), 1 / 0 IS NULL, timestamp_seconds(0) => shop t 1970-01-01 03:00:00+03
		SET mine => mine a b`)
}

func TestAStrangerCannotSendMuch(t *testing.T) {
	config := listen(t, servetest.New(t))
	conn := must(net.Dial("tcp", net.JoinHostPort(config.Host, fmt.Sprint(config.Port))))
	defer conn.Close()
	hello := pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "ada"}}
	conn.Write(append(must(hello.Encode(nil)), 'p', 0, 0x10, 0, 0))
	if answer, _ := io.ReadAll(conn); !bytes.Contains(answer, []byte("FATAL")) {
		t.Errorf("got %q", answer)
	}
}

func TestQuotingIsPostgreSQLs(t *testing.T) {
	start(t).script(`
		SELECT 'a\b', 'it''s', 'ends\', '${env:HOME}', r'\n' => a\b it's ends\ ${env:HOME} \n
		SELECT E'\\\'\x41\101\u00e9\ud83d\udc22', $$'$1$$, $q$ $$ $q$ || ';' => \'AAé🐢 '$1  $$ ;
		SELECT "a""b", ` + "`c`, \"d`\" FROM VALUES (1, 2, 3) t(`a\"b`, c, `d```)" + ` => 1 2 3
		SELECT 1 /* ' /* nested */ */ + /*+ ' */ 2 -- ' => 3
		SELECT '1.50'::numeric, '\x4100'::bytea, 'A\101\\'::bytea, '7'::int8, 1 -'-2'::numeric => 1.50 \x4100 \x41415c 7 3
		SELECT b = '\x00FF', '\x00ff' = b, b IN ('\x', '\x00ff'), b <> '\x00ff', s = '\x00ff' FROM VALUES (X'00FF', '\x00ff') t(b, s) => t t t f t
		SELECT "no such column" => 42703
		SELECT 'a\'' => 42601
		SELECT E'\xff' => 22021
		SELECT 1 AS "${env:HOME}" => 0A000
		SELECT ? => 42601
		SELECT $1 => 42P02
		; -- nothing =>`)
	if got := start(t).outcome("SELECT 1 -- \\\n+ 1"); got != "2" {
		t.Errorf("a comment that ends with a backslash gave %s", got)
	}
}

func TestANewTableMayHavePostgreSQLsTypes(t *testing.T) {
	start(t).script(`
		CREATE TABLE IF NOT EXISTS default.typed ("a b" TEXT, text DOUBLE PRECISION, name DECIMAL(5, 2), bool bytea, v VARCHAR(3)); SELECT count(*) FROM typed => 0
		INSERT INTO typed VALUES ('x', 1, 2, X'00', 'v'); SELECT typeof("a b"), typeof(text), typeof(name), typeof(bool) FROM typed => string double decimal(5,2) binary
		CREATE TABLE copied (SELECT v text FROM typed); SELECT text FROM copied => v`)
}

func TestAnInsertedStringTakesItsColumnsType(t *testing.T) {
	start(t).script(`
		CREATE TABLE fitted (ok BOOLEAN, n INT, b BINARY, s STRING); SELECT count(*) FROM fitted => 0
		INSERT INTO fitted VALUES ('1', '7', '\x00ff', '\x00'), ('f', 8, NULL, '1'); SELECT * FROM fitted WHERE ok => t 7 \x00ff \x00
		INSERT INTO fitted (s, n) VALUES ('a', '9'); SELECT sum(n) FROM fitted => 24
		INSERT INTO fitted (n) VALUES ('seven') => 22018`)
}

func TestAnErrorPointsIntoTheClientsText(t *testing.T) {
	const sql = `SELECT 1; SELECT 'ż\\', /* c */ nope`
	_, err := start(t).PgConn().Exec(ctx, sql).ReadAll()
	if e, _ := errors.AsType[*pgconn.PgError](err); e == nil || e.Position == 0 || string([]rune(sql)[e.Position-1:]) != "nope" {
		t.Errorf("got %#v", err)
	}
}

func TestSettings(t *testing.T) {
	c := start(t)
	c.script(`
		SET DateStyle = 'ISO'; SET extra_float_digits = 2; SHOW transaction_isolation => read committed
		SET standard_conforming_strings = off => 22023
		SET spark.sql.session.timeZone = 'Asia/Tokyo'; SHOW timezone => Asia/Tokyo
		SET spark.sql.ansi.enabled = false => SET
		SET spark.sql.ansi.enabled => spark.sql.ansi.enabled false
		SET statement_timeout TO 1; ` + servetest.Endless + ` => 57014
		RESET statement_timeout; SHOW statement_timeout => 0
		CREATE DATABASE shop; SET search_path TO shop; SELECT current_schema() => shop
		COPY t FROM STDIN => 0A000`)
	if zone := c.PgConn().ParameterStatus("TimeZone"); zone != "Asia/Tokyo" {
		t.Errorf("the client was told of the zone %q", zone)
	}
}

func TestTransactionsSayWhatTheyCannotDo(t *testing.T) {
	start(t).script(`
		CREATE TABLE t (n INT) USING parquet => CREATE TABLE
		BEGIN; SELECT 1; ROLLBACK => ROLLBACK
		BEGIN; INSERT INTO t VALUES (1); SAVEPOINT s; SELECT 1 / 0 => 22012
		SELECT 1 => 25P02
		ROLLBACK TO s; INSERT INTO t VALUES (2) => INSERT
		ROLLBACK TO SAVEPOINT s => 0A000
		COMMIT => 0A000
		BEGIN; WITH x AS (SELECT 3) INSERT INTO t SELECT * FROM x; ROLLBACK => 0A000
		BEGIN READ ONLY; WITH x AS (SELECT 3) INSERT INTO IDENTIFIER('t' || '') SELECT * FROM x => 25006
		ROLLBACK; BEGIN; INSERT INTO t VALUES (4); COMMIT => COMMIT
		ROLLBACK => ROLLBACK
		START TRANSACTION READ ONLY; DROP TABLE t => 25006
		ROLLBACK; SELECT sum(n) FROM t => 10
		BEGIN ISOLATION LEVEL SERIALIZABLE => 0A000`)
}

func TestCursors(t *testing.T) {
	start(t).script(`
		BEGIN; DECLARE c CURSOR FOR SELECT * FROM range(5); FETCH 2 IN c => 0; 1
		FETCH c => 2
		DECLARE "Kept" CURSOR WITH HOLD FOR SELECT 7; FETCH FORWARD ALL FROM c => 3; 4
		COMMIT; FETCH NEXT FROM "Kept" => 7
		FETCH c => 34000
		FETCH BACKWARD 1 FROM "Kept" => 0A000
		CLOSE "Kept"; FETCH "Kept" => 34000`)
}

func TestExtendedQueries(t *testing.T) {
	c := start(t)
	c.script(`CREATE TEMP VIEW v AS SELECT 1 => CREATE VIEW`)
	front := c.PgConn().Frontend()
	exchange := func(want string, messages ...pgproto3.FrontendMessage) {
		t.Helper()
		for _, m := range append(messages, &pgproto3.Sync{}) {
			front.Send(m)
		}
		must(0, front.Flush())
		var got []string
		for m := must(front.Receive()); fmt.Sprintf("%T", m) != "*pgproto3.ReadyForQuery"; m = must(front.Receive()) {
			got = append(got, string(must(m.Encode(nil))[:1]))
		}
		if strings.Join(got, "") != want {
			t.Errorf("the kinds of message were %q, and not %q", got, want)
		}
	}
	numbers := &pgproto3.Parse{Name: "n", Query: "SELECT * FROM range(9) LIMIT $1"}
	bind := &pgproto3.Bind{PreparedStatement: "n", Parameters: [][]byte{[]byte("3")}}
	exchange("1tT2DDsDC", numbers, &pgproto3.Describe{ObjectType: 'S', Name: "n"}, bind, &pgproto3.Execute{MaxRows: 2}, &pgproto3.Execute{MaxRows: 2})
	exchange("E", &pgproto3.Execute{}, bind, &pgproto3.Execute{})
	exchange("E", numbers)
	exchange("E", &pgproto3.Bind{PreparedStatement: "n"})
	exchange("12nI", &pgproto3.Parse{}, &pgproto3.Bind{}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{})
	// To be described, a command is not run.
	exchange("1tn2n", &pgproto3.Parse{Query: "DROP VIEW v"}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Bind{}, &pgproto3.Describe{ObjectType: 'P'})
	exchange("1tT", &pgproto3.Parse{Name: "v", Query: "SELECT * FROM v"}, &pgproto3.Describe{ObjectType: 'S', Name: "v"})
	c.script(`CREATE OR REPLACE TEMP VIEW v AS SELECT 'another type'; DEALLOCATE n => DEALLOCATE`)
	exchange("2E", &pgproto3.Bind{PreparedStatement: "v"}, &pgproto3.Execute{})
	exchange("E", bind)
}

func TestCancellingAndHangingUp(t *testing.T) {
	site := servetest.New(t)
	c := connect(t, listen(t, site))
	result := c.PgConn().Exec(ctx, servetest.Endless)
	<-site.Started
	stranger := must(net.Dial("tcp", c.PgConn().Conn().RemoteAddr().String()))
	defer stranger.Close()
	stranger.Write(must((&pgproto3.CancelRequest{ProcessID: c.PgConn().PID(), SecretKey: []byte("oops")}).Encode(nil)))
	if io.ReadAll(stranger); len(site.Ended) > 0 {
		t.Error("the wrong key cancelled it")
	}
	must(0, c.PgConn().CancelRequest(ctx))
	if _, err := result.ReadAll(); stateOf(err) != queryCancelled {
		t.Errorf("got %v", err)
	}
	<-site.Ended

	c.PgConn().Exec(ctx, servetest.Endless)
	<-site.Started
	c.PgConn().Conn().Close()
	<-site.Ended
}

func TestTheCatalog(t *testing.T) {
	start(t).script(`
		CREATE TABLE t (n INT COMMENT 'counted', c VARCHAR(3)) USING parquet; CREATE TEMP VIEW v AS SELECT 1 one => CREATE VIEW
		SELECT nspname, relname, relkind FROM pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relname !~ '^x' ORDER BY 2 => default t r; pg_temp v v
		SELECT attname, pg_catalog.format_type(atttypid, atttypmod), atttypmod, col_description(attrelid, attnum) FROM pg_attribute WHERE attname <> 'one' ORDER BY attnum => n int -1 counted; c varchar(3) 7
		SELECT column_name FROM information_schema.columns WHERE table_name = 'v' => one
		SELECT relname FROM pg_class WHERE relname OPERATOR(pg_catalog.~~) 't%' AND oid OPERATOR(pg_catalog.<>) 0 => t
		SELECT * FROM spark_catalog.pg_temp.v => 1
		SELECT typname FROM pg_type WHERE oid = 1700 => numeric
		SELECT i.indkey[0]::pg_catalog.regclass FROM pg_class c JOIN pg_index i ON indrelid = c.oid => SELECT 0
		SELECT count(*) FROM pg_index => 0A000
		SELECT relname FROM pg_class c LEFT JOIN pg_index ON indrelid = c.oid => 0A000
		SELECT relname FROM pg_class WHERE NOT EXISTS (SELECT 1 FROM pg_index) => 0A000
		SELECT * FROM pg_catalog.pg_locks => 0A000`)
}

func FuzzPrepare(f *testing.F) {
	for _, seed := range []string{"select pg_catalog.format_type(", "select from pg_index", "set", "fetch", "declare c cursor for", `E'\u12`, "select x = any (pg_catalog.a", "select obj_description() from pg_class"} {
		f.Add(seed)
	}
	site := servetest.New(f)
	server := must(New(site.Config))
	f.Cleanup(server.Close)
	c := &conn{session: must(server.shared.Open(must(server.shared.NewSQL()), serve.Life{}))}
	f.Fuzz(func(t *testing.T, sql string) {
		statements, _ := split(sql)
		for _, ts := range statements {
			c.prepare(sql, ts, nil)
		}
	})
}

func BenchmarkStatements(b *testing.B) {
	c := start(b)
	for name, sql := range servetest.Benchmarks {
		for format, formatName := range []string{"Text", "Binary"} {
			b.Run(name+formatName, func(b *testing.B) {
				for b.Loop() {
					must(c.PgConn().ExecParams(ctx, sql, nil, nil, nil, []int16{int16(format)}).Close())
				}
			})
		}
	}
}
