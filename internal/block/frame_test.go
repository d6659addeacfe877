package block

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
)

// Object files hold frames, and outlive the binary that wrote them. These were
// put together by hand, from the format and the specifications of CRC-32C and S2.
func TestGoldenFrames(t *testing.T) {
	const (
		plain      = "0900000009000000839206e3ffddb382313233343536373839"
		compressed = "06000000410000000d8c3e3061278526410061fe0100"
	)
	for frame, want := range map[string]string{plain: "123456789", compressed: strings.Repeat("a", 65)} {
		page, err := ReadFrame(hex.NewDecoder(strings.NewReader(frame)))
		if err != nil || string(page) != want {
			t.Errorf("%s reads as %q, %v; want %q", frame, page, err, want)
		}
	}
	var written strings.Builder
	if err := WriteFrame(hex.NewEncoder(&written), []byte("123456789")); err != nil || written.String() != plain {
		t.Errorf("wrote %s, %v; want %s", &written, err, plain)
	}
}

func TestEveryChangedBitOfAFrameIsNoticed(t *testing.T) {
	page := bytes.Repeat([]byte("iskra"), 100)
	for _, compress := range []bool{false, true} {
		frame, _ := appendFrame(nil, page, compress)
		if shrank := len(frame) < len(page); shrank != compress {
			t.Fatalf("with compress=%t, %d bytes became %d", compress, len(page), len(frame))
		}
		for bit := range 8 * len(frame) {
			changed := bytes.Clone(frame)
			changed[bit/8] ^= 1 << (bit % 8)
			if _, err := ReadFrame(bytes.NewReader(changed)); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("changing bit %d gave %v", bit, err)
			}
		}
	}
}
