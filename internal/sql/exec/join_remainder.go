package exec

import (
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// JoinRemainder is the second stage of a join that [Join.NeedsRemainder]. It has
// the partitions of the build side, and streams the rows of one: the matched for
// Semi, all for Mark, and otherwise the unmatched, with NULL for the probe side.
// The join's result is these and the first stage's rows whose Matches is NULL.
type JoinRemainder struct {
	Kind  plan.JoinKind
	Build Operator // the very rows that the join read

	// Matches has, over its MatchPartitions, all the first stage's values of
	// Join.Matches, in its last column. Every task reads them all, and skips NULLs.
	Matches         Operator
	MatchPartitions int

	Mark   expr.Column
	Output []expr.Column // any that is neither Mark nor of Build is NULL
}

func (j *JoinRemainder) Columns() []expr.Column { return j.Output }

func (j *JoinRemainder) Run(r Run, emit Emit) error { return types.Unsupported("joins") }
