package expr

import "github.com/iskra-engine/iskra/internal/sql/vec"

// connective compiles AND or OR. A row is decided by its first FALSE or TRUE.
func (s *scope) connective(e *Expr) func() (*vec.Vector, error) {
	deciding := e.Op == OpOr
	branches, args := s.branches(e.Args)
	out, flat := vec.New(e.Type), vec.New(e.Type)
	var open []int32
	return func() (*vec.Vector, error) {
		out.Reset(s.n)
		values := vec.Values[bool](out)
		for i := range values {
			values[i] = !deciding
		}
		open = vec.Sequence(open, 0, s.n)
		for i := 0; i < len(args) && len(open) > 0; i++ {
			branches[i].enter(open)
			v, err := args[i].get()
			if err != nil {
				return nil, err
			}
			v = v.Flat(flat)
			left := open[:0]
			for j, value := range vec.Values[bool](v)[:len(open)] {
				switch row := open[j]; {
				case v.IsNull(j):
					out.SetNull(int(row))
					left = append(left, row)
				case value == deciding:
					if values[row] = deciding; out.Valid != nil {
						out.Valid.Set(int(row))
					}
				default:
					left = append(left, row)
				}
			}
			open = left
		}
		return out, nil
	}
}

// branches compiles each expression in a branch of its own.
func (s *scope) branches(exprs []*Expr) (scopes []*scope, nodes []*node) {
	for _, e := range exprs {
		b := s.branch()
		scopes, nodes = append(scopes, b), append(nodes, b.compile(e))
	}
	return scopes, nodes
}

// A patchwork assembles a vector from the values of disjoint sets of rows.
type patchwork struct {
	pieces, out *vec.Vector
	places      []int32 // of each row in pieces
}

func newPatchwork(e *Expr) *patchwork {
	return &patchwork{pieces: vec.New(e.Type), out: vec.New(e.Type)}
}

func (p *patchwork) begin(n int) {
	p.pieces.Reset(0)
	p.places = vec.Sequence(p.places, 0, n)
}

var firstRow = []int32{0}

// add takes the values of rows. A later call for a row replaces an earlier one.
func (p *patchwork) add(values *vec.Vector, rows []int32) {
	start, step := int32(p.pieces.Len), int32(1)
	if values.Encoding == vec.Constant {
		p.pieces.Append(values, firstRow)
		step = 0
	} else {
		p.pieces.Append(values, nil)
	}
	for i, row := range rows {
		p.places[row] = start + step*int32(i)
	}
}

func (p *patchwork) finish() *vec.Vector {
	p.out.Gather(p.pieces, p.places, false)
	return p.out
}

func (s *scope) cases(e *Expr) func() (*vec.Vector, error) {
	type when struct {
		tested, chosen *scope
		test           selection // nil for the ELSE
		result         *node
	}
	var whens []when
	for i := 0; i < len(e.Args); i += 2 {
		w := when{tested: s.branch(), chosen: s.branch()}
		if w.result = w.chosen.compile(e.Args[min(i+1, len(e.Args)-1)]); i+1 < len(e.Args) {
			w.test = w.tested.selection(e.Args[i])
		}
		whens = append(whens, w)
	}
	patches := newPatchwork(e)
	var open, taken []int32
	return func() (*vec.Vector, error) {
		patches.begin(s.n)
		open = vec.Sequence(open, 0, s.n)
		for i := 0; len(open) > 0; i++ {
			w := whens[i]
			if w.test == nil {
				taken, open = append(taken[:0], open...), open[:0]
			} else {
				w.tested.enter(open)
				hits, err := w.test()
				if err != nil {
					return nil, err
				}
				taken, open = split(open, hits, taken[:0])
			}
			if len(taken) == 0 {
				continue
			}
			w.chosen.enter(taken)
			v, err := w.result.get()
			if err != nil || len(taken) == s.n {
				return v, err
			}
			patches.add(v, taken)
		}
		return patches.finish(), nil
	}
}

// split moves the rows at the positions in hits to taken, and closes up the rest.
func split(rows, hits, taken []int32) (_, rest []int32) {
	for _, at := range hits {
		taken = append(taken, rows[at])
		rows[at] = -1
	}
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += int(uint32(^row) >> 31)
	}
	return taken, rows[:n]
}

func (s *scope) coalesce(e *Expr) func() (*vec.Vector, error) {
	branches, args := s.branches(e.Args)
	patches := newPatchwork(e)
	var open []int32
	return func() (*vec.Vector, error) {
		patches.begin(s.n)
		open = vec.Sequence(open, 0, s.n)
		for i := 0; i < len(args) && len(open) > 0; i++ {
			branches[i].enter(open)
			v, err := args[i].get()
			if err != nil || len(open) == s.n && (v.Valid == nil || i == len(args)-1) {
				return v, err
			}
			patches.add(v, open)
			left := open[:0]
			for j, row := range open {
				if v.IsNull(j) {
					left = append(left, row)
				}
			}
			open = left
		}
		return patches.finish(), nil
	}
}
