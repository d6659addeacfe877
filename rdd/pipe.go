package rdd

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// Pipe runs a program for each partition, writes the rows to its standard input
// as [Dataset.SaveAsTextFile] would, and returns the lines that it prints. No
// shell is involved. If the program fails, so does the task, with the end of its
// standard error.
func (r RDD[T]) Pipe[_ OnUse](program string, args ...string) RDD[string] {
	argv := append([]string{program}, args...)
	return rddOf[string](deriveFallible(r.node, "Pipe", movesKeys, func(site place) operator[T, string] { return piper[T]{site, argv} }))
}

type piper[T any] struct {
	place
	argv []string
}

func (p piper[T]) apply(in input[T], emit sink[string]) error {
	ctx, cancel := context.WithCancel(in.task.Context())
	defer cancel()
	child, err := startChild(ctx, p.argv, newOutlet(in.task, emit).feed)
	if err != nil {
		return p.blame(err)
	}
	if err := child.exchange(func(write sink[byte]) error {
		return in.each(func(batch []T) error { return write(appendLines(nil, batch)) })
	}); err != nil {
		cancel()
		_ = child.wait() // it has just been killed
		return err
	}
	return p.blame(child.wait())
}

// exchange gives the program all that produce writes, and emits all its output.
func (c *child) exchange(produce func(write sink[byte]) error) (err error) {
	defer catch(&err)
	var enough error = new(stop)
	err = produce(func(data []byte) error { return c.write(data, enough) })
	close(c.input)
	if err != nil && err != enough {
		return err
	}
	return c.drain()
}

// A child is a running program. Goroutines move bytes to and from it, while all
// rows are made and used on the task's own, which the rest of the task expects.
type child struct {
	cmd      *exec.Cmd
	input    chan []byte
	unwanted chan struct{} // closed when the program takes no more input
	output   chan []string
	readErr  error // valid once output is closed
	stderr   tail
	emit     sink[string]
}

func startChild(ctx context.Context, argv []string, emit sink[string]) (*child, error) {
	c := &child{
		cmd:      exec.CommandContext(ctx, argv[0], argv[1:]...),
		input:    make(chan []byte),
		unwanted: make(chan struct{}),
		output:   make(chan []string),
		emit:     emit,
	}
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, time.Second
	stdin, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	// A grandchild could hold the pipes open after the child has been killed.
	context.AfterFunc(ctx, func() {
		stdin.Close()
		stdout.Close()
	})
	go c.writeAll(ctx, stdin)
	go c.readAll(ctx, stdout)
	return c, nil
}

func (c *child) writeAll(ctx context.Context, stdin io.WriteCloser) {
	defer close(c.unwanted)
	defer stdin.Close()
	for {
		select {
		case data, ok := <-c.input:
			if !ok {
				return
			}
			if _, err := stdin.Write(data); err != nil {
				return // as under head; the exit status says whether that is a failure
			}
		case <-ctx.Done():
			return
		}
	}
}

func (c *child) readAll(ctx context.Context, stdout io.Reader) {
	defer close(c.output)
	scanner := bufio.NewScanner(stdout)
	scanner.Buffer(make([]byte, pageBytes), text.MaxLineBytes)
	scanner.Split(wholeLines)
	for scanner.Scan() {
		lines := strings.Split(strings.TrimSuffix(scanner.Text(), "\n"), "\n")
		for i, line := range lines {
			lines[i] = strings.TrimSuffix(line, "\r")
		}
		select {
		case c.output <- lines:
		case <-ctx.Done():
			c.readErr = context.Cause(ctx)
			return
		}
	}
	c.readErr = scanner.Err()
}

// wholeLines splits after the last line that has arrived.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
		return end, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// write passes on the program's output until it has taken data. It returns
// enough if the program wants no more.
func (c *child) write(data []byte, enough error) error {
	for output := c.output; ; {
		select {
		case c.input <- data:
			return nil
		case <-c.unwanted:
			return enough
		case lines, ok := <-output:
			if !ok {
				if output = nil; c.readErr != nil {
					return enough
				}
			} else if err := c.emit(lines); err != nil {
				return err
			}
		}
	}
}

func (c *child) drain() error {
	for lines := range c.output {
		if err := c.emit(lines); err != nil {
			return err
		}
	}
	if c.readErr != nil {
		return fmt.Errorf("reading the output of %s: %w", c.cmd.Args[0], c.readErr)
	}
	return nil
}

func (c *child) wait() error {
	if err := c.cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w%s", c.cmd.Args[0], err, strings.TrimRight("\n"+string(c.stderr), "\n"))
	}
	return nil
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 2 << 10
	*t = append(*t, p[max(len(p)-kept, 0):]...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}
