// Package conf holds an application's properties, under Spark's names and in
// Spark's syntax.
//
// Values stay text until a Reader interprets them, so that an error can quote
// what the user wrote. Nothing here is ambient: a Conf is loaded once and passed
// on. Start with Load, then Reader.
package conf

import (
	"maps"
	"sync"
)

// A Conf is a set of properties. It is safe for concurrent use.
type Conf struct {
	mu     sync.RWMutex
	values map[string]string
}

// New returns a Conf with no properties.
func New() *Conf { return &Conf{values: map[string]string{}} }

// From returns a Conf with a copy of values.
func From(values map[string]string) *Conf {
	c := New()
	maps.Copy(c.values, values)
	return c
}

// Set gives key a value, replacing any earlier one.
func (c *Conf) Set(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[key] = value
}

// Get returns the value of key, and whether it is set.
func (c *Conf) Get(key string) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

// All returns a copy of every property.
func (c *Conf) All() map[string]string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return maps.Clone(c.values)
}
