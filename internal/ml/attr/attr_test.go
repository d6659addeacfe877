package attr

import (
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

func TestWhatIsRememberedIsOfTheSameParts(t *testing.T) {
	for range 2 {
		for _, kind := range []Kind{Binary, Numeric} {
			for _, size := range []int{1000, 1001} {
				f := types.Field{Metadata: Assembled([]Part{{"v", "", true, size}, {"x", Attribute{Kind: kind}.Metadata(), false, 1}})}
				if all := GroupOf(f).Attributes; SizeOf(f) != size+1 || all[999].Name != "v_999" || all[size].Name != "x" || all[size].Kind != kind {
					t.Errorf("%d features and one that is %s end with %+v", size, kind, all[999:])
				}
			}
		}
	}
}
