package exec

import "github.com/iskra-engine/iskra/internal/sql/vec"

// A partial aggregate gives up if, of exactly its first trialRows rows, more than
// trialGroups made groups. It then costs a lookup for each row and saves little.
const (
	trialRows   = 1 << 16
	trialGroups = trialRows * 9 / 10
)

// A reducer turns rows, or states, into fewer states.
type reducer struct {
	*groups
	add    Emit // to the groups
	passOn Emit // in place of that, once it has given up
	emit   Emit

	seen, flushed int
	givenUp       bool
	part          vec.Batch
}

func (r *reducer) take(b *vec.Batch) error {
	cut := trialRows - r.seen
	if cut <= 0 || cut >= b.Len {
		return r.takeWhole(b)
	}
	r.part.Gather(b, vec.Sequence(nil, 0, cut))
	if err := r.takeWhole(&r.part); err != nil {
		return err
	}
	r.part.Gather(b, vec.Sequence(nil, cut, b.Len))
	return r.takeWhole(&r.part)
}

func (r *reducer) takeWhole(b *vec.Batch) error {
	if r.givenUp {
		return r.passOn(b)
	}
	if !r.reserve(b.Len) && r.worthEmptying() {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if err := r.add(b); err != nil {
		return err
	}
	if r.seen += b.Len; r.seen == trialRows && r.flushed+r.len() > trialGroups {
		r.givenUp = true
		return r.flush()
	}
	return nil
}

func (r *reducer) flush() error {
	r.flushed += r.len()
	defer r.reset()
	return r.emitStates(r.emit)
}

func (r *reducer) finish() error {
	if r.givenUp {
		return nil
	}
	return r.emitStates(r.emit)
}
