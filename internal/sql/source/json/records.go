package json

import (
	"context"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// A visitor is given each record: the object at an index of the scanner's nodes,
// or else a fault. The text is what a corrupt-record column would keep.
type visitor func(object int32, text string, fault *lines.Fault) error

// isDocument reports whether a file's records span lines. They do if its first
// line is only the start of a value, unless that is one broken record among others.
func (o *options) isDocument(ctx context.Context, f vfs.File) (found bool, err error) {
	if !o.guessLayout {
		return o.multiLine, nil
	}
	s := scanner{syntax: o.syntax}
	err = lines.Each(ctx, lines.Whole(f), o.Options, func(line, _ string) error {
		if s.reset(line); !s.more() {
			return nil
		}
		opener := line[s.at]
		isWhole := s.value("", 0)
		if found {
			found = !isWhole || opener != '{' || s.more()
		} else if found = !isWhole && !s.more(); found && opener == '{' {
			return nil
		}
		return lines.ErrStop
	}, nil)
	return found, err
}

func (o *options) splits(ctx context.Context, list []vfs.File, cores int) ([]text.Split, error) {
	all, err := lines.Splits(ctx, list, cores, o.Options)
	var splits []text.Split
	isWhole := false
	for i := 0; i < len(all) && err == nil; i++ {
		s := all[i]
		if s.Start == 0 {
			if isWhole = s.End == s.File.Size; !isWhole {
				isWhole, err = o.isDocument(ctx, s.File)
			}
		}
		if !isWhole {
			splits = append(splits, s)
		} else if s.Start == 0 {
			splits = append(splits, lines.Whole(s.File))
		}
	}
	return splits, err
}

func (o *options) records(ctx context.Context, split text.Split, s *scanner, visit visitor) error {
	if split.Start == 0 && split.End == split.File.Size {
		if isDocument, err := o.isDocument(ctx, split.File); err != nil {
			return err
		} else if isDocument {
			return o.document(ctx, split.File, s, visit)
		}
	}
	var objects []int32
	return lines.Each(ctx, split, o.Options, func(line, _ string) error {
		for s.reset(line); s.more(); {
			if !s.value("", 0) {
				return visit(0, line, &lines.Fault{Cause: s.problem})
			}
		}
		objects = objects[:0]
		for i := int32(0); int(i) < len(s.nodes); i = s.nodes[i].end {
			first := i
			if s.nodes[i].kind == anArray {
				first++
			}
			for j := first; j < s.nodes[i].end; j = s.nodes[j].end {
				if objects = append(objects, j); s.nodes[j].kind != anObject {
					return visit(0, line, notAnObject(s.nodes[j]))
				}
			}
		}
		for _, object := range objects {
			if err := visit(object, line, nil); err != nil {
				return err
			}
		}
		return nil
	}, nil)
}

func notAnObject(n node) *lines.Fault {
	return lines.Faultf("a record must be an object, not '%.80s'", n.text)
}

// document reads objects and arrays of them, whatever their lines, one record at a time.
func (o *options) document(ctx context.Context, f vfs.File, s *scanner, visit visitor) error {
	all, err := lines.All(ctx, f, o.Options)
	if err != nil {
		return err
	}
	var start int // of what is at fault
	record := func() bool {
		s.more()
		if start, s.nodes = s.at, s.nodes[:0]; !s.value("", 0) {
			return false
		}
		var fault *lines.Fault
		if s.nodes[0].kind != anObject {
			fault = notAnObject(s.nodes[0])
		}
		if err = visit(0, all[start:s.at], fault); err == nil {
			err = ctx.Err()
		}
		return err == nil
	}
	ok := true
	for s.reset(all); ok && s.more(); {
		if all[s.at] == '[' {
			ok = s.list(']', record)
		} else {
			ok = record()
		}
	}
	if !ok && err == nil {
		// No later record can be found, so the rest of the file is one that is malformed.
		err, start = visit(0, all[start:], &lines.Fault{Cause: s.problem}), s.at
	}
	if fault, ok := err.(*lines.Fault); ok {
		return fault.At(f.Path, 1+strings.Count(all[:start], "\n"))
	}
	return err
}
