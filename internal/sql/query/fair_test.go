package query_test

import (
	"context"
	"errors"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/sql/query"
)

func TestAShortQueryPassesOneThatHasEveryCoreForEver(t *testing.T) {
	started := make(chan struct{}, 1000)
	c := conf.From(map[string]string{"spark.master": "local[2]", "spark.scheduler.mode": "FAIR"})
	d, err := driver.Start(c, func(e event.Event) {
		if _, ok := e.(event.TaskStarted); ok {
			started <- struct{}{}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Stop(true)
	inPool := func(ctx context.Context, pool, statement string) error {
		session, err := query.NewSession(d, c)
		if err != nil {
			return err
		}
		if err = session.SetProperty("spark.scheduler.pool", pool); err == nil {
			_, err = session.Execute(ctx, statement)
		}
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	long := make(chan error)
	go func() { long <- inPool(ctx, "long", "SELECT max(xxhash64(id)) FROM range(0, 1e18, 1, 2)") }()
	<-started
	<-started
	for range 3 {
		if err := inPool(t.Context(), "short", "SELECT id % 7, count(*) FROM range(0, 100000, 1, 4) GROUP BY 1"); err != nil {
			t.Error(err)
		}
	}
	if cancel(); !errors.Is(<-long, context.Canceled) {
		t.Error("the long query did not last until it was cancelled")
	}
}
