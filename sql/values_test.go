package sql_test

import (
	"math/big"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/sql"
)

type everything struct {
	pet
	Flag    bool
	Tiny    int8
	Wide    uint32
	Ratio   float32
	Bytes   []byte
	At      time.Time
	Took    time.Duration
	Maybe   *string `sql:"perhaps"`
	Friends []*pet
	Counts  map[string][]int16
	Skipped chan int `sql:"-"`
}

var samples = []everything{{
	pet{"cat", 1}, true, -128, 1<<32 - 1, 0.1, []byte{0, 255}, time.Date(1969, 7, 20, 20, 17, 40, 1000, time.UTC), -time.Hour,
	new("a text of more than twelve bytes"), []*pet{nil, {"dog", 2}}, map[string][]int16{"a": {1, 2}, "b": nil, "c": {}}, nil,
}, {At: time.Unix(0, 0).UTC()}}

func inUTC(rows []everything) []everything {
	for i := range rows {
		rows[i].At = rows[i].At.UTC()
	}
	return rows
}

func TestGoValuesComeBackAsTheyWent(t *testing.T) {
	d := session.FromSlice(samples)
	equal(t, inUTC(must(d.Collect[everything](t.Context()))), samples)
	equal(t, inUTC(must(session.SQL("SELECT inline(?)", samples).Collect[everything](t.Context()))), samples)
	equal(t, must(d.Select("wide", "perhaps", "counts").Schema(t.Context())),
		[]sql.Column{{"wide", "bigint", false}, {"perhaps", "string", true}, {"counts", "map<string,array<smallint>>", true}})
	equal(t, must(session.FromSlice([]*int{nil, new(1)}).Select("value + 1").Collect[*int8](t.Context())), []*int8{nil, new(int8(2))})
}

func TestCollectReadsTypesThatGoLacks(t *testing.T) {
	type row struct {
		AsText  string
		AsFloat float64
		AsRat   *big.Rat
		Day     time.Time
		Local   time.Time
	}
	got := must(session.SQL(`SELECT -1.50 as_text, -1.50 as_float, -1.50 as_rat, DATE '1582-10-04' day,
		TIMESTAMP_NTZ '2020-02-29 01:02:03' local, 'dropped'`).Collect[row](t.Context()))[0]
	equal(t, got.AsRat.String(), "-3/2")
	equal(t, got, row{"-1.50", -1.5, got.AsRat, time.Date(1582, 10, 4, 0, 0, 0, 0, time.UTC), time.Date(2020, 2, 29, 1, 2, 3, 0, time.UTC)})
}

func refused[T any](t *testing.T, query, pattern string) {
	t.Helper()
	_, err := session.SQL(query).Collect[T](t.Context())
	fails(t, err, `^Collect at values_test.go:\d+: `+pattern)
}

func TestCollectRefusesToChangeAValue(t *testing.T) {
	refused[pet](t, "SELECT 'a' name, 1 / 0 owner", "column `owner` into field pet.Owner: int cannot hold DOUBLE")
	refused[pet](t, "VALUES ('a', 1), (NULL, 2) t(name, owner)", "column `name` into field pet.Name: string cannot hold NULL; use \\*string")
	refused[pet](t, "SELECT 'a' name", "field pet.Owner: 0 columns match `Owner`, among `name`")
	refused[pet](t, "SELECT 'a' name, 'b' NAME, 1 owner", "field pet.Name: 2 columns match")
	refused[int](t, "SELECT 1, 2", "int takes one column, but there are 2")
	refused[int8](t, "SELECT 128 n", "column `n`: int8 cannot hold 128")
	refused[[]uint](t, "SELECT array(-1) n", "column `n`: an element: uint cannot hold -1")
	refused[time.Duration](t, "SELECT INTERVAL 200000 DAYS", ".* cannot hold")
	refused[struct{ hidden int }](t, "SELECT 1 hidden", ".* has no exported fields")
}

func TestFromSliceRefusesATypeThatContainsItself(t *testing.T) {
	type tree struct{ Children []tree }
	_, err := session.FromSlice([]tree{}).Count(t.Context())
	fails(t, err, "^FromSlice at .* contains itself")
}
