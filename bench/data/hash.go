// Package data holds the generators and arithmetic that the Go programs share.
// spark/Data.scala must compute the same numbers.
package data

// Mix is SplitMix64. No two arguments give the same result.
func Mix(i int64) int64 {
	z := uint64(i+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int64(z ^ z>>31)
}

// Below hashes i into [0, n).
func Below(i, n int64) int64 { return int64(uint64(Mix(i))>>1) % n }

// Fraction hashes i into [0, 1).
func Fraction(i int64) float64 { return float64(uint64(Mix(i))>>11) / (1 << 53) }

// HashWord spreads Java's String.hashCode of an ASCII word over 64 bits.
func HashWord(word string) int64 {
	var hash int32
	for i := range len(word) {
		hash = 31*hash + int32(word[i])
	}
	return Mix(int64(hash))
}
