package rdd

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/iskra-engine/iskra/internal/job"
)

// An operator computes a partition from one partition of its parent. It is
// where user code meets the engine: a named type, often a function type, that
// is snapshotted for each job and opened for each task.
type operator[T, U any] interface {
	apply(in input[T], emit sink[U]) error
}

type placement bool

const (
	keepsKeys placement = true // each row's key stays as it was, so the partitioner holds
	movesKeys placement = false
)

// derive makes the node that applies op to each partition of parent.
func derive[T, U any](parent *node, name string, keys placement, op operator[T, U]) *node {
	return parent.oneToOne(name, keys, unarySource(op)).fail(present(op))
}

var errNilFunction = errors.New("the function is nil")

// present refuses nil functions. Other values pass.
func present(values ...any) error {
	for _, value := range values {
		if v := reflect.ValueOf(value); v.Kind() == reflect.Func && v.IsNil() {
			return errNilFunction
		}
	}
	return nil
}

func unarySource[T, U any](op operator[T, U]) func(*packer, []any) any {
	return func(p *packer, parents []any) any {
		return &unary[T, U]{parents[0].(source[T]), pack(p, inOrder(p, op))}
	}
}

// A hashing operator has a slower form whose order does not depend on memory.
type hashing interface{ repeatable() any }

func inOrder[O any](p *packer, op O) O {
	if h, ok := any(op).(hashing); ok && p.repeatable {
		return h.repeatable().(O)
	}
	return op
}

func (n *node) oneToOne(name string, keys placement, source func(*packer, []any) any) *node {
	return n.child(name, func(context.Context, *node) (*layout, error) {
		return n.followed(keys, source), nil
	})
}

// followed returns the layout of a child that has the partitions of n.
func (n *node) followed(keys placement, source func(*packer, []any) any) *layout {
	l := &layout{partitions: n.layout().partitions, narrow: []narrow{{parent: n}}, source: source}
	if keys == keepsKeys {
		l.partitioner = n.layout().partitioner
	}
	return l
}

// passThrough is the source of a node that has the rows of its parent.
func passThrough(_ *packer, parents []any) any { return parents[0] }

type unary[T, U any] struct {
	parent source[T]
	op     shipped[operator[T, U]]
}

func (s *unary[T, U]) stream(t *Task, partition int, emit sink[U]) error {
	return s.op.open().apply(input[T]{s.parent, t, partition}, emit)
}

// A binaryOperator computes a partition from one partition of each of two parents.
type binaryOperator[A, B, U any] interface {
	apply(left input[A], right input[B], emit sink[U]) error
}

type paired[A, B, U any] struct {
	left  source[A]
	right source[B]
	op    shipped[binaryOperator[A, B, U]]

	// width is zero to pair equal partitions, or else the number of right
	// partitions, each of which meets every left one.
	width int
}

func binarySource[A, B, U any](op binaryOperator[A, B, U], width int) func(*packer, []any) any {
	return func(p *packer, parents []any) any {
		return &paired[A, B, U]{parents[0].(source[A]), parents[1].(source[B]), pack(p, inOrder(p, op)), width}
	}
}

func (s *paired[A, B, U]) stream(t *Task, partition int, emit sink[U]) error {
	left, right := partition, partition
	if s.width > 0 {
		left, right = partition/s.width, partition%s.width
	}
	return s.op.open().apply(input[A]{s.left, t, left}, input[B]{s.right, t, right}, emit)
}

// A place is where in the user's program an operator was made. An error has no
// stack, so this is all that can point to its origin.
type place string

func (p place) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", string(p), err)
}

// deriveFallible is derive for an operator whose user code returns errors.
func deriveFallible[T, U any](parent *node, name string, keys placement, op func(place) operator[T, U]) *node {
	return parent.oneToOne(name, keys, func(p *packer, parents []any) any {
		return unarySource(op(place(p.node.String())))(p, parents)
	})
}

// asBarrier marks a node that has just been made as one of a barrier stage.
func (n *node) asBarrier() *node {
	define := n.define
	n.define = func(ctx context.Context, n *node) (*layout, error) {
		l, err := define(ctx, n)
		if err == nil {
			l.barrier = true
		}
		return l, err
	}
	return n
}

// Permanent marks an error of user code as one that another attempt would meet
// too, such as a malformed row, so that the job fails without retries.
func Permanent(err error) error { return job.Permanent(err) }
