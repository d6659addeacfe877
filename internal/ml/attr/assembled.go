package attr

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// MostNamed is the size of the largest vector whose metadata names each element.
const MostNamed = 1 << 21

// A Part is a column whose features go into a vector.
type Part struct {
	Name, Metadata string
	IsVector       bool
	Size           int // or -1, if it is not known
}

// Assembled returns the metadata of a vector that has the features of each part in turn. It has none if a size is unknown.
func Assembled(parts []Part) string {
	size := 0
	for _, p := range parts {
		if size += p.Size; p.Size < 0 || size > MostNamed {
			return ""
		}
	}
	if metadata, known := recent.find(parts); known {
		return metadata
	}
	all := make([]Attribute, 0, size)
	for _, p := range parts {
		f := types.Field{Metadata: p.Metadata}
		if !p.IsVector {
			a := Of(f)
			a.Name = p.Name
			all = append(all, a)
			continue
		}
		own := all[len(all) : len(all)+p.Size]
		copy(own, GroupOf(f).Attributes)
		for i := range own {
			own[i].Name = p.Name + "_" + cmp.Or(own[i].Name, strconv.Itoa(i))
		}
		all = all[:len(all)+p.Size]
	}
	metadata := Group{Size: size, Attributes: all}.Metadata()
	recent.keep(parts, metadata)
	return metadata
}

// recent has the latest results that were long, since each action asks for its own again, and a
// quarter of a million names take most of a second to write.
var recent assemblies

type assemblies struct {
	mu     sync.Mutex
	latest []assembly // first
}

type assembly struct {
	parts    []Part
	metadata string
}

func (r *assemblies) find(parts []Part) (metadata string, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.latest {
		if slices.Equal(a.parts, parts) {
			return a.metadata, true
		}
	}
	return "", false
}

func (r *assemblies) keep(parts []Part, metadata string) {
	const shortest, most, mostBytes = 16 << 10, 8, 64 << 20
	if len(metadata) < shortest {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	kept, bytes := []assembly{{parts, metadata}}, len(metadata)
	for _, a := range r.latest {
		if bytes += len(a.metadata); bytes <= mostBytes && len(kept) < most {
			kept = append(kept, a)
		}
	}
	r.latest = kept
}
