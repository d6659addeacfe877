package jvmbridge

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/google/uuid"

	"github.com/iskra-engine/iskra/internal/connect"
	"github.com/iskra-engine/iskra/internal/connect/translate"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
)

// A call asks the JVM to give a batch to a function of foreachBatch: java/iskra/launcher/Batches.java.
type call struct {
	Number   int64  `json:"number"`
	Function string `json:"function"`
	Session  string `json:"session"`
	Relation string `json:"relation,omitempty"` // none once the query has ended, which needs no answer
	Batch    int64  `json:"batch"`
}

type answer struct {
	Number int64          `json:"number"`
	Thrown jsontext.Value `json:"thrown"`
}

// A relay is the function of one run of a query.
type relay struct {
	*bridge
	function string
	session  *connect.Session // a branch, so that views of the batch are the query's own
}

// batchFunction takes what the application has sent in place of a function.
func (b *bridge) batchFunction(sent string) (translate.BatchFunction, error) {
	var name struct {
		Function string `json:"function"`
		User     string `json:"user"`
		Session  string `json:"session"`
	}
	if err := json.Unmarshal([]byte(sent), &name); err != nil {
		return nil, errors.New("the function of foreachBatch is not one of this application's")
	}
	r := &relay{bridge: b, function: name.Function}
	return r, b.server.WithSession(name.User, name.Session, func(s *connect.Session) (err error) {
		if r.session, err = b.server.Branch(s); err == nil {
			r.session.Plans.Borrow(s.Plans)
		}
		return err
	})
}

func (r *relay) Call(ctx context.Context, rows ast.Relation, batch int64) error {
	c, outcome := call{Function: r.function, Session: r.session.ID(), Relation: uuid.NewString(), Batch: batch}, make(chan error, 1)
	r.session.Plans.OfferRelation(c.Relation, rows)
	defer r.session.Plans.Release(c.Relation)
	r.mu.Lock()
	r.lastCall++
	c.Number, r.waiting[r.lastCall] = r.lastCall, outcome
	r.mu.Unlock()
	if err := r.send(c); err != nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *relay) Close() {
	r.send(call{Function: r.function, Session: r.session.ID()}) // which fails only if the JVM has gone
	r.session.Close()
}

func (b *bridge) answered(a *answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if outcome := b.waiting[a.Number]; outcome != nil && a.Thrown == nil {
		outcome <- nil
	} else if outcome != nil {
		outcome <- pyworker.ParseThrown(a.Thrown)
	}
	delete(b.waiting, a.Number)
}
