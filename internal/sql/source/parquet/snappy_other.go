//go:build !amd64

package parquet

import "github.com/klauspost/compress/s2"

func inflateSnappy(dst, src []byte) bool {
	if size, err := s2.DecodedLen(src); err != nil || size != len(dst) {
		return false
	}
	_, err := s2.Decode(dst, src)
	return err == nil
}

func inflateSnappyNumbers(dst, src []byte) bool { return inflateSnappy(dst, src) }
