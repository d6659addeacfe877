package mem

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// A shelf makes named holdings, and notes the order of their eviction.
type shelf struct {
	*Pool
	t       *testing.T
	evicted []string
}

func newShelf(t *testing.T) *shelf { return &shelf{Pool: NewPool(1000), t: t} }

func (s *shelf) resize(r *Reservation, n int64, want bool) *Reservation {
	s.t.Helper()
	if r.Resize(n) != want {
		s.t.Fatalf("Resize(%d) is %v with %d bytes used", n, !want, s.Used())
	}
	return r
}

func (s *shelf) reserve(rank Rank, family, n int64, want bool) *Reservation {
	s.t.Helper()
	return s.resize(s.NewAccount().Reserve(rank, family), n, want)
}

func (s *shelf) hold(name string, rank Rank, family, n int64) *Holding {
	s.t.Helper()
	h := s.reserve(rank, family, n, true).Hold(func() { s.evicted = append(s.evicted, name) })
	h.Unpin()
	return h
}

func (s *shelf) expect(used int64, evicted ...string) {
	s.t.Helper()
	if s.Used() != used || !slices.Equal(s.evicted, evicted) {
		s.t.Errorf("%d bytes are used and %q evicted, want %d and %q", s.Used(), s.evicted, used, evicted)
	}
}

func TestEvictionGoesByRankAndThenByLastUse(t *testing.T) {
	s := newShelf(t)
	touched := s.hold("touched", Cache, 1, 250)
	s.hold("stale", Cache, 2, 250)
	s.hold("shuffle", Shuffle, 0, 250)
	s.hold("recent", Cache, 3, 250)
	touched.Pin()
	touched.Unpin()
	s.reserve(Work, 0, 600, true)
	s.expect(850, "shuffle", "stale", "recent")
}

func TestWhatIsNeverEvicted(t *testing.T) {
	s := newShelf(t)
	h := s.hold("cached", Cache, 1, 900)
	s.reserve(Shuffle, 0, 200, false)
	s.reserve(Cache, 1, 200, false)
	h.Pin()
	s.reserve(Work, 0, 200, false)
	s.expect(900)
	h.Release()
	h.Release()
	s.expect(0)
}

func TestARefusedReservationEvictsNothing(t *testing.T) {
	s := newShelf(t)
	s.hold("pinned", Cache, 1, 700).Pin()
	s.hold("useful", Cache, 2, 200)
	s.reserve(Work, 0, 500, false)
	s.expect(900)
}

func TestTasksShareThePool(t *testing.T) {
	s := newShelf(t)
	first := s.reserve(Work, 0, 100, true)
	s.reserve(Work, 0, 501, false)
	second := s.reserve(Work, 0, 300, true)
	s.resize(first, 501, false)
	second.account.Close()
	s.resize(first, 501, true)
	s.resize(first.account.Reserve(Work, 0), 200, true)
	first.account.Close()
	s.expect(0)
}

func TestWorkGetsALittleFromAFullPool(t *testing.T) {
	s := newShelf(t)
	s.hold("pinned", Cache, 1, 1000).Pin()
	s.reserve(Cache, 2, 10, false)
	s.resize(s.reserve(Work, 0, 10, true), 200, false)
	s.expect(1010)
}

func TestConcurrentUseAgreesWithALedger(t *testing.T) {
	p := NewPool(10_000)
	var held atomic.Int64
	var tasks sync.WaitGroup
	for seed := range uint64(8) {
		tasks.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 2000 {
				account := p.NewAccount()
				r := account.Reserve(Rank(random.IntN(3)), random.Int64N(3))
				var want int64
				for range 3 {
					if n := random.Int64N(2000); r.Resize(n) {
						want = n
					} else if n <= want {
						t.Errorf("shrinking from %d to %d was refused", want, n)
					}
				}
				if r.Bytes() != want {
					t.Errorf("the reservation has %d bytes, want %d", r.Bytes(), want)
				}
				if r.rank != Work {
					held.Add(want)
					r.Hold(func() { held.Add(-want) }).Unpin()
				}
				account.Close()
			}
		})
	}
	tasks.Wait()
	if p.Used() != held.Load() || p.Used() > p.Limit() {
		t.Errorf("%d bytes are used, and %d held", p.Used(), held.Load())
	}
}
