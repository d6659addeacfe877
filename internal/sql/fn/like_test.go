package fn

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func TestLikeSelectsWhatARegexpMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune("abя%%_")), 0, 6, -1).Draw(t, "pattern")
		reference := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		v := vec.Of(types.String, nil)
		var want []int32
		for _, s := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("abя")), 0, 15, -1), 50, 50).Draw(t, "strings") {
			if reference.MatchString(s) {
				want = append(want, int32(v.Len))
			}
			v.Add(s)
		}
		p, err := compileLike(pattern, '\\')
		if err != nil {
			t.Fatal(err)
		}
		if got := p.selectRows([]*vec.Vector{v}, v.Len, nil); !slices.Equal(got, want) {
			t.Fatalf("selected %v, want %v", got, want)
		}
	})
}
