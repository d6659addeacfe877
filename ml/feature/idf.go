package feature

import (
	"context"
	"fmt"
	"math"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewIDF)
	stage.RegisterModel(func() *IDFModel { return new(IDFModel) }, (*IDFModel).save, (*IDFModel).load)
}

// IDFParams are shared by the estimator and its model.
type IDFParams struct {
	InputCol, OutputCol string
	MinDocFreq          int `valid:"[0,)"` // a term in fewer documents has the weight 0
}

// IDF finds the inverse document frequency of each term: log((documents+1) / (documents with it+1)).
type IDF struct {
	stage.Base
	IDFParams
}

// NewIDF returns one with Spark's defaults.
func NewIDF() *IDF { return &IDF{Base: stage.New("idf")} }

// Fit learns a model from vectors of counts.
func (e *IDF) Fit(ctx context.Context, d sql.DataFrame) (*IDFModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	counted, err := foldVectors[*documentCounts](ctx, e, d, e.InputCol, countingDocuments{})
	if err != nil {
		return nil, err
	} else if counted.all == 0 {
		return nil, noRows(e)
	}
	weights := make([]float64, len(counted.with))
	for i, n := range counted.with {
		if n < int64(e.MinDocFreq) {
			counted.with[i] = 0
		} else {
			weights[i] = math.Log(float64(counted.all+1) / float64(n+1))
		}
	}
	return &IDFModel{stage.Fitted(e), e.IDFParams, storedIDF{linalg.Dense(weights...), counted.with, counted.all}}, nil
}

type documentCounts struct {
	all  int64
	with []int64 // by term
}

type countingDocuments struct{}

func (countingDocuments) Start() *documentCounts { return new(documentCounts) }

func (countingDocuments) Add(c *documentCounts, b *frame.Block) (err error) {
	c.with, err = widened(c.with, b.Width, 0)
	for row := 0; row < b.Len && err == nil; row++ {
		for i, x := range b.Row(row).Stored() {
			if x > 0 {
				c.with[i]++
			}
		}
	}
	c.all += int64(b.Len)
	return err
}

func (countingDocuments) Merge(into, from *documentCounts) (err error) {
	if from.all == 0 {
		return nil
	} else if into.with, err = widened(into.with, len(from.with), 0); err != nil {
		return err
	}
	into.all += from.all
	for i, n := range from.with {
		into.with[i] += n
	}
	return nil
}

// An IDFModel weighs the counts of terms.
type IDFModel struct {
	stage.Base
	IDFParams
	learnt storedIDF
}

type storedIDF struct {
	Weights   linalg.Vector `sql:"idf"`
	With      []int64       `sql:"docFreq"`
	Documents int64         `sql:"numDocs"`
}

// IDF returns the weight of each term.
func (m *IDFModel) IDF() linalg.Vector { return m.learnt.Weights }

// DocFreq returns how many documents had each term, or 0 if too few did.
func (m *IDFModel) DocFreq() []int64 { return m.learnt.With }

// NumDocs returns how many there were.
func (m *IDFModel) NumDocs() int64 { return m.learnt.Documents }

func (m *IDFModel) String() string {
	return fmt.Sprintf("IDFModel: uid=%s, numDocs=%d, numFeatures=%d", m.UID(), m.NumDocs(), m.IDF().Len())
}

// Transform adds a column of vectors.
func (m *IDFModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *IDFModel, c *frame.Columns) {
		weighing := weighingTerms{m.InputCol, m.IDF().Values()}
		c.Add(stage.OutputName(m, m.OutputCol), c.Call(sizedVector("idf", m.IDF().Len()), weighing, c.Vector(m.InputCol)))
	})
}

type weighingTerms struct {
	column  string
	weights []float64
}

func (w weighingTerms) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		if err := frame.RefuseNulls(args[0], w.column); err != nil {
			return err
		}
		udt.NewWriter(out).AddAll(udt.View(args[0]), args[0].Len)
		copied := udt.View(out)
		for row := range out.Len {
			x := copied.At(row)
			if x.Len() > len(w.weights) {
				return wrongVectorSize(w.column, x.Len(), len(w.weights))
			}
			values := x.Values()
			for at, i := range x.Indices() {
				values[at] *= w.weights[i]
			}
			for i := 0; !x.IsSparse() && i < len(values); i++ {
				values[i] *= w.weights[i]
			}
		}
		return nil
	}
}

func (m *IDFModel) save(w *stage.Writer) { w.Table("data", []storedIDF{m.learnt}) }

func (m *IDFModel) load(r *stage.Reader) {
	r.One("data", &m.learnt)
	if r.Fail(m.learnt.Weights.Check()); r.Require(m.IDF().Len() == len(m.DocFreq()), "its weights and frequencies differ in number") {
		m.learnt.Weights = linalg.Dense(m.IDF().ToSlice()...)
	}
}
