package feature

import (
	"context"
	"fmt"
	"math"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewCountVectorizer)
	stage.RegisterModel(func() *CountVectorizerModel {
		return &CountVectorizerModel{CountVectorizerParams: NewCountVectorizer().CountVectorizerParams}
	}, (*CountVectorizerModel).save, (*CountVectorizerModel).load)
	stage.RegisterFunction("countVectorizerModelFromVocabulary", func(uid string, vocabulary []string) (*CountVectorizerModel, error) {
		m, err := NewCountVectorizerModel(vocabulary)
		if err == nil {
			stage.Rename(m, uid)
		}
		return m, err
	})
}

// CountVectorizerParams are shared by the estimator and its model. A frequency below 1 is a share, and any other a count.
type CountVectorizerParams struct {
	InputCol, OutputCol string
	VocabSize           int     `valid:"[1,)"`
	MinDF, MaxDF        float64 `valid:"[0,)"` // of documents, for a word to be in the vocabulary
	MinTF               float64 `valid:"[0,)"` // within a document, for a word to be counted there
	Binary              bool    // every count is 1
}

// A CountVectorizer finds the commonest words.
type CountVectorizer struct {
	stage.Base
	CountVectorizerParams
}

// NewCountVectorizer returns one with Spark's defaults.
func NewCountVectorizer() *CountVectorizer {
	return &CountVectorizer{stage.New("cntVec"), CountVectorizerParams{VocabSize: 1 << 18, MinDF: 1, MaxDF: math.MaxInt64, MinTF: 1}}
}

// Fit learns a model.
func (e *CountVectorizer) Fit(ctx context.Context, d sql.DataFrame) (*CountVectorizerModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	var documents int64
	if e.MinDF < 1 || e.MaxDF < 1 {
		if documents, err = d.Count(ctx); err != nil {
			return nil, err
		}
	}
	least, most := frequencyAmong(e.MinDF, int(documents)), frequencyAmong(e.MaxDF, int(documents))
	if most < least {
		return nil, types.Invalid("maxDF comes to %v documents, which is below the %v of minDF.", most, least)
	}
	terms, err := commonestTerms(ctx, d, stage.Name(e), e.InputCol, e.VocabSize, "documents BETWEEN ? AND ?", least, most)
	if err != nil {
		return nil, err
	}
	return &CountVectorizerModel{stage.Fitted(e), e.CountVectorizerParams, setOfTerms(terms)}, nil
}

func frequencyAmong(frequency float64, total int) float64 {
	if frequency < 1 {
		return frequency * float64(total)
	}
	return frequency
}

// A CountVectorizerModel counts the words of a vocabulary.
type CountVectorizerModel struct {
	stage.Base
	CountVectorizerParams
	vocabulary *termSet
}

// NewCountVectorizerModel returns one for a given vocabulary.
func NewCountVectorizerModel(vocabulary []string) (*CountVectorizerModel, error) {
	e := NewCountVectorizer()
	m := &CountVectorizerModel{stage.Fitted(e), e.CountVectorizerParams, newTermSet(vocabulary)}
	if m.vocabulary.len() != len(vocabulary) {
		return nil, types.Invalid("A vocabulary cannot have a word twice.")
	}
	return m, nil
}

// Vocabulary returns the word at each index.
func (m *CountVectorizerModel) Vocabulary() []string { return m.vocabulary.words() }

func (m *CountVectorizerModel) String() string {
	return fmt.Sprintf("CountVectorizerModel: uid=%s, vocabularySize=%d", m.UID(), m.vocabulary.len())
}

// Transform adds a column of sparse vectors.
func (m *CountVectorizerModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *CountVectorizerModel, c *frame.Columns) {
		counts := c.Call(sizedVector("count_words", m.vocabulary.len()), countingWords{m.InputCol, m.vocabulary, m.MinTF, m.Binary}, wordsColumn(c, m.InputCol))
		c.Add(stage.OutputName(m, m.OutputCol), counts.Described(attr.Group{Size: m.vocabulary.len(), Attributes: []attr.Attribute{}}.Metadata()))
	})
}

type countingWords struct {
	column     string
	vocabulary *termSet
	least      float64
	binary     bool
}

func (c countingWords) Kernel() fn.Kernel {
	var tally termTally
	finder := termFinder{termSet: c.vocabulary}
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := eachDocument(args[0], c.column, func(_ int, d document) {
			tally.startRow()
			for _, id := range finder.find(d) {
				if id >= 0 {
					tally.add(id)
				}
			}
		})
		spans := vec.Values[vec.Span](args[0])
		tally.write(out, c.vocabulary.len(), c.binary, func(row int) float64 { return frequencyAmong(c.least, int(spans[row].Len)) })
		return err
	}
}

type storedVocabulary struct {
	Vocabulary []string `sql:"vocabulary"`
}

func (m *CountVectorizerModel) save(w *stage.Writer) {
	w.Table("data", []storedVocabulary{{m.Vocabulary()}})
}

func (m *CountVectorizerModel) load(r *stage.Reader) {
	var s storedVocabulary
	r.One("data", &s)
	m.vocabulary = newTermSet(s.Vocabulary)
	r.Require(m.vocabulary.len() == len(s.Vocabulary), "its vocabulary has a word twice")
}
