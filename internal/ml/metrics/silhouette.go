package metrics

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// Silhouette returns the mean of how much nearer a point is to its own cluster, which is its label,
// than to the next. The distance is the squared Euclidean one, or else one less the cosine. Either's
// mean over a cluster follows from the cluster's sums, so two passes do.
func Silhouette(ctx context.Context, points *frame.Points, cosine bool) (float64, error) {
	sums, err := points.Fold[*clusterSums](ctx, summingClusters{cosine})
	if err != nil {
		return 0, err
	}
	labels := slices.Sorted(maps.Keys(sums.byLabel))
	labels = slices.DeleteFunc(labels, func(label float64) bool { return sums.byLabel[label].weight == 0 })
	if len(labels) < 2 {
		return 0, types.Invalid("A silhouette needs at least two clusters, but there are %d.", len(labels))
	}
	p := comparingClusters{cosine: cosine, labels: labels, means: make([]float64, sums.width*len(labels))}
	for k, label := range labels {
		c := sums.byLabel[label]
		p.weights, p.squares = append(p.weights, c.weight), append(p.squares, c.squares/c.weight)
		for j, x := range c.sum {
			p.means[j*len(labels)+k] = x / c.weight
		}
	}
	silhouette, err := points.Fold[*silhouettes](ctx, p)
	if err != nil {
		return 0, err
	}
	return silhouette.value(), nil
}

type clusterSums struct {
	width   int
	byLabel map[float64]*clusterSum
}

type clusterSum struct {
	weight, squares float64
	sum             []float64 // of the points or, for cosines, of their directions
}

func (s *clusterSums) of(label float64, width int) (*clusterSum, error) {
	if len(s.byLabel) > 0 && width != s.width {
		return nil, frame.TwoSizes(s.width, width)
	}
	c := s.byLabel[label]
	if c == nil {
		c = &clusterSum{sum: make([]float64, width)}
		s.byLabel[label], s.width = c, width
	}
	return c, nil
}

type summingClusters struct{ cosine bool }

func (summingClusters) Start() *clusterSums { return &clusterSums{byLabel: map[float64]*clusterSum{}} }

func (p summingClusters) Add(s *clusterSums, b *frame.Block) error {
	for i, label := range b.Labels {
		c, err := s.of(label, b.Width)
		if err != nil {
			return err
		}
		x, w := b.Row(i), b.Weights[i]
		square := blas.Dot(x.Values(), x.Values())
		if c.weight, c.squares = c.weight+w, c.squares+w*square; p.cosine {
			w /= math.Sqrt(square)
		}
		blas.AxpyVector(w, x, c.sum)
	}
	return nil
}

func (summingClusters) Merge(into, from *clusterSums) error {
	for label, other := range from.byLabel { // in any order, since each meets only its own
		c, err := into.of(label, from.width)
		if err != nil {
			return err
		}
		c.weight, c.squares = c.weight+other.weight, c.squares+other.squares
		blas.Axpy(1, other.sum, c.sum)
	}
	return nil
}

type comparingClusters struct {
	cosine                   bool
	labels, weights, squares []float64 // of each cluster; the last is a mean
	means                    []float64 // features x clusters
}

type silhouettes struct {
	mean
	products []float64 `iskra:"-"`
}

func (comparingClusters) Start() *silhouettes { return new(silhouettes) }

func (comparingClusters) Merge(into, from *silhouettes) error {
	return averaging{}.Merge(&into.mean, &from.mean)
}

func (p comparingClusters) Add(s *silhouettes, b *frame.Block) error {
	k := len(p.labels)
	s.products = append(s.products[:0], make([]float64, b.Len*k)...)
	b.MulAdd(k, p.means, s.products)
	for i, w := range b.Weights {
		own, _ := slices.BinarySearch(p.labels, b.Labels[i])
		if w == 0 || w == p.weights[own] { // it is alone
			s.add(0, w)
			continue
		}
		distances := p.distances(b.Row(i).Values(), s.products[i*k:(i+1)*k])
		within := distances[own] * p.weights[own] / (p.weights[own] - w)
		distances[own] = math.Inf(1)
		switch next := slices.Min(distances); {
		case within < next:
			s.add(1-within/next, w)
		case within > next:
			s.add(next/within-1, w)
		default:
			s.add(0, w)
		}
	}
	return nil
}

// distances replaces a point's product with each cluster's mean by its mean distance from the cluster.
func (p comparingClusters) distances(x, products []float64) []float64 {
	square := blas.Dot(x, x)
	if p.cosine {
		inverse := 1 / math.Sqrt(square)
		for k, product := range products {
			products[k] = 1 - product*inverse
		}
		return products
	}
	for k, product := range products {
		products[k] = square + p.squares[k] - 2*product
	}
	return products
}
