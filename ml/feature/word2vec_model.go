package feature

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.RegisterModel(func() *Word2VecModel {
		return &Word2VecModel{Word2VecParams: NewWord2Vec().Word2VecParams}
	}, (*Word2VecModel).save, (*Word2VecModel).load)
}

// A Word2VecModel has a vector for each word that it knows.
type Word2VecModel struct {
	stage.Base
	Word2VecParams

	vocabulary *termSet
	size       int
	vectors    []float32
}

func (m *Word2VecModel) String() string {
	return fmt.Sprintf("Word2VecModel: uid=%s, numWords=%d, vectorSize=%d", m.UID(), m.vocabulary.len(), m.size)
}

func (m *Word2VecModel) row(id int) []float32 { return m.vectors[id*m.size:][:m.size] }

func (m *Word2VecModel) vector(id int) linalg.Vector {
	values := make([]float64, m.size)
	blas.AddWidened(m.row(id), values)
	return linalg.Dense(values...)
}

// GetVectors returns the columns word and vector.
func (m *Word2VecModel) GetVectors(s *sql.Session) sql.DataFrame {
	type row struct {
		Word   *string        `sql:"word"`
		Vector *linalg.Vector `sql:"vector"`
	}
	rows := make([]row, m.vocabulary.len())
	for id := range rows {
		rows[id] = row{new(m.vocabulary.word(id)), new(m.vector(id))}
	}
	return s.FromSlice(rows)
}

// A Synonym has the cosine of its vector and another.
type Synonym struct {
	Word       string
	Similarity float64
}

// Synonyms returns the n other words that are most like a word, the closest first.
func (m *Word2VecModel) Synonyms(word string, n int) ([]Synonym, error) {
	w, buffers := viewOfWord(word)
	id, _ := m.vocabulary.probe(&w, buffers)
	if id < 0 {
		return nil, types.Invalid("The word %.100q is not in the vocabulary.", word)
	}
	return m.nearest(m.vector(int(id)), n, int(id))
}

// Nearest returns the n words that are most like a vector, the closest first.
func (m *Word2VecModel) Nearest(x linalg.Vector, n int) ([]Synonym, error) {
	return m.nearest(x, n, -1)
}

func (m *Word2VecModel) nearest(x linalg.Vector, n, except int) ([]Synonym, error) {
	if n <= 0 {
		return nil, types.Invalid("The number of synonyms is %d, but must be at least 1.", n)
	} else if x.Len() != m.size {
		return nil, types.Invalid("The vector has %d elements, but those of the words have %d.", x.Len(), m.size)
	}
	query, values, best := x.ToSlice(), make([]float64, m.size), []Synonym{}
	norm, floor := blas.Norm(query), math.Inf(-1)
	trim := func() {
		slices.SortStableFunc(best, func(a, b Synonym) int { return cmp.Compare(b.Similarity, a.Similarity) })
		if len(best) >= n {
			best, floor = best[:n], best[n-1].Similarity
		}
	}
	for id := range m.vocabulary.len() {
		clear(values)
		blas.AddWidened(m.row(id), values)
		var cosine float64
		if norms := norm * blas.Norm(values); norms != 0 {
			cosine = float64(float32(blas.Dot(query, values) / norms))
		}
		if id != except && !(cosine <= floor) {
			if best = append(best, Synonym{m.vocabulary.word(id), cosine}); len(best)/2 >= n {
				trim()
			}
		}
	}
	trim()
	return best, nil
}

// FindSynonyms is [Word2VecModel.Synonyms] of a string, or [Word2VecModel.Nearest] of a vector, as the columns word and similarity.
func (m *Word2VecModel) FindSynonyms(s *sql.Session, of any, n int) (_ sql.DataFrame, err error) {
	var found []Synonym
	switch of := of.(type) {
	case string:
		found, err = m.Synonyms(of, n)
	case linalg.Vector:
		found, err = m.Nearest(of, n)
	default:
		var values []float64
		if stage.Assign(reflect.ValueOf(&values).Elem(), of) != nil {
			return sql.DataFrame{}, types.Invalid("Synonyms are of a string, a vector or a slice of numbers, not a %T.", of)
		}
		found, err = m.Nearest(linalg.Dense(values...), n)
	}
	type row struct {
		Word       *string `sql:"word"`
		Similarity float64 `sql:"similarity"`
	}
	rows := make([]row, len(found))
	for i := range found {
		rows[i] = row{&found[i].Word, found[i].Similarity}
	}
	return s.FromSlice(rows), err
}

// Transform adds the mean of the vectors of each row's words. That of an unknown word is zero.
func (m *Word2VecModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *Word2VecModel, c *frame.Columns) {
		averaging := averagingWords{m.InputCol, m.vocabulary, m.size, m.vectors}
		c.Add(stage.OutputName(m, m.OutputCol), c.Call(sizedVector("word2vec", m.size), averaging, wordsColumn(c, m.InputCol)))
	})
}

type averagingWords struct {
	column     string
	vocabulary *termSet
	size       int
	vectors    []float32
}

func (a averagingWords) Kernel() fn.Kernel {
	finder := termFinder{termSet: a.vocabulary}
	return func(args []*vec.Vector, out *vec.Vector) error {
		w := udt.NewWriter(out)
		return eachDocument(args[0], a.column, func(_ int, d document) {
			if len(d.words) == 0 {
				w.Sparse(a.size, 0)
				return
			}
			sum := w.Dense(a.size)
			for _, id := range finder.find(d) {
				if id >= 0 {
					blas.AddWidened(a.vectors[int(id)*a.size:][:a.size], sum)
				}
			}
			blas.Scale(1/float64(len(d.words)), sum)
		})
	}
}

type storedWordVector struct {
	Word   string    `sql:"word"`
	Vector []float32 `sql:"vector"`
}

func (m *Word2VecModel) save(w *stage.Writer) {
	rows := make([]storedWordVector, m.vocabulary.len())
	for id := range rows {
		rows[id] = storedWordVector{m.vocabulary.word(id), m.row(id)}
	}
	w.Table("data", rows)
}

func (m *Word2VecModel) load(r *stage.Reader) {
	var rows []storedWordVector
	if r.Table("data", &rows); !r.Require(len(rows) > 0, "it has no words") {
		return
	}
	words := make([]string, len(rows))
	m.size = len(rows[0].Vector)
	for id, row := range rows {
		r.Require(len(row.Vector) == m.size, "its vectors differ in size")
		words[id], m.vectors = row.Word, append(m.vectors, row.Vector...)
	}
	m.vocabulary = newTermSet(words)
	r.Require(m.vocabulary.len() == len(words), "it has a word twice")
}
