package physical

import (
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

func (p *planner) pipe(n *plan.Pipe, needed columnSet) (s stream, err error) {
	if f, ok := n.Calls[0].Outside().(Whole); ok {
		return p.ofWhole(n, f)
	}
	op := &exec.Pipe{Args: n.Args, Made: n.Made, Pairing: n.Pairing, Grouped: n.Grouped}
	if op.Program, err = n.Calls[0].Outside().Program(p.ctx, n); err != nil {
		return s, err
	}
	if n.Grouped {
		s, op.Keys, _, err = p.inSortedGroups(n, n.Keys, n.Order, needed, 0)
	} else {
		s, err = p.plan(n.Input, readBy(n, needed))
	}
	if err != nil {
		return s, err
	}
	op.Input, op.Passed, s.op = s.op, needed.among(s.op.Columns()), op
	if n.Pairing == plan.Unpaired {
		op.Passed, s.groupedBy = nil, nil
	}
	if !n.Barrier {
		return s, nil
	}
	s.barrier, s.chosen = true, true
	rows, err := p.keepPartitions(s, "barrier")
	if err != nil {
		return s, err
	}
	return p.read(rows, rows.columns), nil
}
