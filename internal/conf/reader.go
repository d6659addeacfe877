package conf

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Reader interprets properties. A method returns its default if the key is
// unset or malformed, so read them all and then check Err once.
type Reader struct {
	conf *Conf
	errs []error
}

// Reader returns a Reader of c, for use by one goroutine.
func (c *Conf) Reader() *Reader { return &Reader{conf: c} }

// Err names each malformed key and value read so far.
func (r *Reader) Err() error { return errors.Join(r.errs...) }

func read[T any](r *Reader, key string, def T, parse func(string) (T, error)) T {
	text, ok := r.conf.Get(key)
	if !ok {
		return def
	}
	value, err := parse(strings.TrimSpace(text))
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s is %q: %w", key, text, err))
		return def
	}
	return value
}

// String reads text as it is.
func (r *Reader) String(key, def string) string {
	if text, ok := r.conf.Get(key); ok {
		return text
	}
	return def
}

// Int reads a decimal integer.
func (r *Reader) Int(key string, def int) int {
	return read(r, key, def, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, errors.New("want a whole number")
		}
		return n, nil
	})
}

// Float reads a number.
func (r *Reader) Float(key string, def float64) float64 {
	return read(r, key, def, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) {
			return 0, errors.New("want a number")
		}
		return x, nil
	})
}

// Bool reads true or false, in any case.
func (r *Reader) Bool(key string, def bool) bool {
	return read(r, key, def, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true":
			return true, nil
		case "false":
			return false, nil
		}
		return false, errors.New("want true or false")
	})
}

// Bytes reads a size such as 512m or 1g. A bare number counts in bareUnit bytes.
func (r *Reader) Bytes(key string, def, bareUnit int64) int64 {
	return read(r, key, def, func(text string) (int64, error) { return ParseBytes(text, bareUnit) })
}

// Duration reads a time such as 100ms or 3s. A bare number counts in bareUnit.
func (r *Reader) Duration(key string, def, bareUnit time.Duration) time.Duration {
	return read(r, key, def, func(text string) (time.Duration, error) { return parseDuration(text, bareUnit) })
}
