package feature

import (
	"math"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewVectorAssembler) }

// VectorAssembler joins numbers, booleans and vectors into one vector, which is dense or sparse, whichever is smaller.
type VectorAssembler struct {
	stage.Base
	InputCols []string
	OutputCol string
	// HandleInvalid is for NULL, and for a number that is NaN. To keep is to write NaN.
	HandleInvalid string `valid:"error|skip|keep"`
}

// NewVectorAssembler returns one with Spark's defaults.
func NewVectorAssembler() *VectorAssembler {
	return &VectorAssembler{Base: stage.New("vecAssembler"), HandleInvalid: refuseInvalid}
}

// Transform adds the vector. If the metadata of an input does not give its size, each action first reads one row.
func (t *VectorAssembler) Transform(d sql.DataFrame) sql.DataFrame {
	t, err := stage.Checked(t)
	if err != nil {
		return frame.Failed(d.Session(), err)
	}
	return frame.Define(d.Session(), stage.Name(t), func(a *query.Action, inputs []ast.Relation) (ast.Relation, error) {
		input := frame.Define(d.Session(), "", func(*query.Action, []ast.Relation) (ast.Relation, error) { return inputs[0], nil })
		sizes, err := t.firstSizes(a, input)
		if err != nil {
			return nil, err
		}
		return frame.Relation(a, stage.Extend(t, input, func(t *VectorAssembler, c *frame.Columns) { t.addColumn(c, sizes) }))
	}, d)
}

// firstSizes finds those that the metadata lacks, by name. It finds none in a stream, or where there is no row.
func (t *VectorAssembler) firstSizes(a *query.Action, d sql.DataFrame) (map[string]int, error) {
	if t.HandleInvalid == keepInvalid || !a.CanRun() {
		return nil, nil
	}
	var unsized []string
	vectors, err := frame.Relation(a, frame.Select(d, stage.Name(t), func(c *frame.Columns) (all []frame.Column) {
		unsized = nil
		for _, name := range t.InputCols {
			if x := c.Any(name); udt.IsVector(x.Type) && attr.SizeOf(x.Field) < 0 {
				unsized, all = append(unsized, name), append(all, x)
				dropMissing(c, x)
			}
		}
		return append(all, frame.Literal(types.Boolean, true)) // since there must be a column
	}))
	if err != nil {
		return nil, err
	} else if endless, err := a.IsStream(vectors); endless || err != nil || unsized == nil {
		return nil, err
	}
	first, err := a.Execute(&ast.Query{Relation: &ast.Limit{Input: vectors, Count: frame.Literal(types.Int, int32(1)).Expr}})
	if err != nil {
		return nil, err
	}
	sizes := map[string]int{}
	for row := range first.Rows() {
		for i, name := range unsized {
			sizes[name] = udt.VectorOf(row[i]).Len()
		}
	}
	return sizes, nil
}

func (t *VectorAssembler) addColumn(c *frame.Columns, firstSizes map[string]int) {
	if t.InputCols == nil {
		c.Fail(types.Invalid("VectorAssembler needs inputCols."))
	}
	job := assembling{names: t.InputCols, keep: t.HandleInvalid == keepInvalid}
	args, parts := make([]frame.Column, len(t.InputCols)), make([]attr.Part, len(t.InputCols))
	for i, name := range t.InputCols {
		x := c.Typed(name, "a number, a boolean or a vector", isFeature)
		if t.HandleInvalid == skipInvalid {
			dropMissing(c, x)
		}
		if parts[i] = (attr.Part{Name: name, Size: 1, IsVector: udt.IsVector(x.Type)}); parts[i].IsVector || x.Type.Kind == types.KindDouble {
			parts[i].Metadata = x.Metadata
		}
		if !parts[i].IsVector {
			args[i], job.sizes = x.Cast(types.Double), append(job.sizes, 1)
			continue
		}
		parts[i].Size = attr.SizeOf(x.Field)
		args[i], job.sizes = x, append(job.sizes, parts[i].Size)
		if size, seen := firstSizes[name]; seen {
			parts[i].Size = size
		} else if parts[i].Size < 0 && job.keep {
			c.Fail(types.Invalid("To keep invalid rows, VectorAssembler must know the size of the column `%s`. VectorSizeHint can say it.", name))
		}
	}
	output := types.Field{Name: "assemble", Type: udt.VectorType, Nullable: true, Metadata: attr.Assembled(parts)}
	c.Add(stage.OutputName(t, t.OutputCol), c.Call(output, job, args...))
}

func isFeature(t *types.Type) bool {
	return t.Numeric() || t.Kind == types.KindBoolean || udt.IsVector(t)
}

type assembling struct {
	names []string
	sizes []int // how many NaNs stand for a NULL that is kept
	keep  bool
}

func (a assembling) Kernel() fn.Kernel {
	k := &assembler{assembling: a, parts: make([]assemblyPart, len(a.names))}
	return k.run
}

type assembler struct {
	assembling
	parts  []assemblyPart
	sparse sparseRows
}

// An assemblyPart is one input of a batch.
type assemblyPart struct {
	column  *vec.Vector
	numbers []float64
	vectors *udt.Vectors // in place of numbers
	size    int          // of the first row
}

func (k *assembler) run(args []*vec.Vector, out *vec.Vector) error {
	rows, width, stored, regular := out.Len, 0, 0, true
	for i, column := range args {
		p := assemblyPart{column: column, size: 1}
		if err := frame.RefuseNulls(column, k.names[i]); err != nil && !k.keep {
			return k.invalid(i, "NULL")
		} else if !udt.IsVector(column.Type) {
			p.numbers, stored = vec.Values[float64](column)[:rows], stored+rows
		} else if p.vectors = udt.View(column); err != nil {
			regular = false
		} else {
			p.size = p.vectors.At(0).Len()
			for row := range rows {
				x := p.vectors.At(row)
				stored, regular = stored+len(x.Values()), regular && x.Len() == p.size
			}
		}
		k.parts[i], width = p, width+p.size
	}
	const sparsest = 8 // elements for each that is stored, up to which it pays to lay out the zeros too
	if regular && rows*width <= sparsest*stored {
		return k.asMatrix(rows, width, udt.NewWriter(out))
	}
	return k.byRows(out)
}

func (k *assembler) invalid(input int, what string) error {
	return frame.BadRow("VectorAssembler found a %s in the column `%s`. Drop or fill such rows, or set handleInvalid to skip or keep.", what, k.names[input])
}

// asMatrix fills a few rows at a time, so that they stay in the processor's cache.
func (k *assembler) asMatrix(rows, width int, w *udt.Writer) error {
	const tileElements = 4096
	for from, step := 0, max(tileElements/max(width, 1), 8); from < rows; from += step {
		to := min(from+step, rows)
		tile := w.DenseRows(to-from, width)
		for i := range k.parts {
			p := &k.parts[i]
			if p.vectors != nil {
				p.placeVectors(from, to, tile, width)
			} else if hasNaN := p.placeNumbers(from, to, tile, width); hasNaN && !k.keep {
				return k.invalid(i, "NaN")
			}
			tile = tile[p.size:]
		}
		w.Compress(from)
	}
	return nil
}

// Adding zero, here and below, drops the sign of a zero as Spark does.
func (p *assemblyPart) placeNumbers(from, to int, tile []float64, width int) (hasNaN bool) {
	at := 0
	for _, x := range p.numbers[from:to] {
		if tile[at] = x + 0; x != x {
			hasNaN = true
		}
		at += width
	}
	if p.column.Valid != nil {
		for row := from; row < to; row++ {
			if p.column.IsNull(row) {
				tile[(row-from)*width] = math.NaN()
			}
		}
	}
	return hasNaN
}

func (p *assemblyPart) placeVectors(from, to int, tile []float64, width int) {
	for row := from; row < to; row++ {
		place := tile[(row-from)*width:]
		for j, x := range p.vectors.At(row).Stored() {
			place[j] = x + 0
		}
	}
}

func (k *assembler) byRows(out *vec.Vector) error {
	k.sparse.reset()
	for row := range out.Len {
		size := 0
		for i := range k.parts {
			switch p := &k.parts[i]; {
			case p.column.IsNull(row):
				for range k.sizes[i] {
					k.sparse.put(size, math.NaN())
					size++
				}
			case p.vectors != nil:
				x := p.vectors.At(row)
				for j, value := range x.Stored() {
					k.sparse.put(size+j, value)
				}
				size += x.Len()
			case math.IsNaN(p.numbers[row]) && !k.keep:
				return k.invalid(i, "NaN")
			default:
				k.sparse.put(size, p.numbers[row])
				size++
			}
		}
		if size > math.MaxInt32 {
			return frame.BadRow("VectorAssembler cannot make a vector of %d elements.", size)
		}
		k.sparse.endRow(size)
	}
	k.sparse.writeTo(out)
	return nil
}
