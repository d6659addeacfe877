package xml

import (
	"context"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/xmltree"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

const (
	pieceBytes     = 64 << 10
	maxRecordBytes = 64 << 20
)

// A visitor is lent each record and its text. Where the XML stops being well formed, it is
// given zero and the fault instead, and is not called again.
type visitor func(record int32, text string, fault *lines.Fault) error

// A scanner gathers lines into pieces, and parses each up to the first record or tag that it does not have all of.
type scanner struct {
	*reader
	path  string
	visit visitor

	piece []byte
	line  int      // of its start
	open  []string // the elements, around the records, that have not ended

	hasRecord bool
	nearMiss  string // an element whose name is rowTag in another case
}

// records visits the elements named rowTag that are in no other such, and gives each fault its place.
func (r *reader) records(ctx context.Context, split text.Split, visit visitor) error {
	s, wanted := &scanner{reader: r, path: split.File.Path, visit: visit, line: 1}, pieceBytes
	o := r.Options
	o.Text.Encoding = r.encodingOf(ctx, split)
	return lines.Each(ctx, split, o, func(line, _ string) (err error) {
		if s.piece = append(append(s.piece, o.Unpadded(line)...), '\n'); len(s.piece) >= wanted {
			err = s.scan(false)
			// Doubling keeps a long record from being parsed again for each line.
			wanted = min(max(2*len(s.piece), pieceBytes), maxRecordBytes+1)
		}
		return err
	}, func() error { return s.scan(true) })
}

func (s *scanner) scan(isLast bool) error {
	piece := vec.Lend(s.piece)
	for s.Reset(piece); ; s.Forget() {
		start := s.At
		record, atEnd := s.next()
		switch {
		case !isLast && (atEnd || s.IsCut) && len(piece)-start <= maxRecordBytes:
			s.line += strings.Count(piece[:start], "\n")
			s.piece = append(s.piece[:0], piece[start:]...)
			return nil
		case !isLast && s.IsCut:
			s.Problem = "a record or tag is longer than 64 MB"
		case atEnd && len(s.open) > 0:
			s.Fail("<%s> is never closed", s.open[len(s.open)-1])
		case atEnd && !s.hasRecord && s.nearMiss != "" && s.Mode == notation.Unset:
			return lines.Faultf("no element is named %s, but some are named %s. Set the option `rowTag` in the file's own case", s.rowTag, s.nearMiss)
		case atEnd:
			return nil
		}
		if s.Problem != "" {
			if err := s.visit(0, piece[start:s.At], lines.FaultOf(s.Problem)); err != nil {
				return s.placed(err, strings.TrimSuffix(piece[:s.At], "\n"))
			}
			return lines.ErrStop
		} else if record == 0 {
			continue
		} else if err := s.visit(record, piece[start:s.At], nil); err != nil {
			return s.placed(err, piece[:start])
		}
	}
}

func (s *scanner) placed(err error, before string) error {
	if fault, ok := err.(*lines.Fault); ok {
		return fault.At(s.path, s.line+strings.Count(before, "\n"))
	}
	return err
}

// next reads a record, or else a token between records.
func (s *scanner) next() (record int32, atEnd bool) {
	node, depth := int32(len(s.Nodes)), len(s.open)
	switch s.Next(0) {
	case xmltree.Element:
		name := s.Nodes[node].Name
		if s.Unprefixed(name) == s.rowTag || name == s.rowTag {
			s.Complete(node, depth)
			s.hasRecord = true
			return node, false
		}
		if !s.hasRecord && strings.EqualFold(name, s.rowTag) {
			s.nearMiss = strings.Clone(name)
		}
		if s.CheckDepth(depth) && s.IsOpen(node) {
			s.open = append(s.open, strings.Clone(name))
		}
	case xmltree.EndTag:
		if depth == 0 {
			s.Close("")
		} else if s.Close(s.open[depth-1]) {
			s.open = s.open[:depth-1]
		}
	case xmltree.Text:
		if depth == 0 {
			s.DropOuterText(node)
		}
	case xmltree.End:
		return 0, true
	}
	return 0, false
}
