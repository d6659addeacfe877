// Package mltest has what the tests of the ML packages share.
package mltest

import (
	"testing"

	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

// Session returns one on two local cores, which ends with the test.
func Session(t *testing.T) *sql.Session {
	sc, err := rdd.New(rdd.Master("local[2]"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sc.Stop() })
	session, err := sql.NewSession(sc)
	if err != nil {
		t.Fatal(err)
	}
	return session
}
