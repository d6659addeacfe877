package json

import (
	"cmp"
	"context"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation/jsonrow"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// isDocument reports whether a file's records span lines. They do if its first
// line is only the start of a value, unless that is one broken record among others.
func (o *options) isDocument(ctx context.Context, f vfs.File) (found bool, err error) {
	if !o.guessLayout {
		return o.multiLine, nil
	}
	r, afterLone := o.newReader(), false
	err = lines.Each(ctx, lines.Whole(f), o.Options, func(line, _ string) error {
		switch start := r.StartOf(o.Unpadded(line)); {
		case start == jsonrow.Blank:
			return nil
		case afterLone: // which was within the first value if this line goes on with that
			found = strings.IndexAny(strings.TrimSpace(line), ",]}") == 0
		case found && start == jsonrow.LoneObject:
			found, afterLone = false, true
			return nil
		case found:
		case start == jsonrow.OpenObject:
			found = true
			return nil
		default:
			found = start == jsonrow.OpenArray
		}
		return lines.ErrStop
	}, nil)
	return found, err
}

func (o *options) Splits(ctx context.Context, list []vfs.File, cores int) ([]text.Split, error) {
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

func (o *options) records(ctx context.Context, split text.Split, r *jsonrow.Reader, visit jsonrow.Visitor) error {
	if split.Start == 0 && split.End == split.File.Size {
		if isDocument, err := o.isDocument(ctx, split.File); err != nil {
			return err
		} else if isDocument {
			return o.document(ctx, split.File, r, visit)
		}
	}
	return lines.Each(ctx, split, o.Options, func(line, _ string) error { return r.Each(o.Unpadded(line), visit) }, nil)
}

func (o *options) document(ctx context.Context, f vfs.File, r *jsonrow.Reader, visit jsonrow.Visitor) error {
	all, err := lines.All(ctx, f, o.Options)
	if err != nil {
		return err
	}
	attentive := func(object jsonrow.Object, text, cause string) error {
		return cmp.Or(visit(object, text, cause), ctx.Err())
	}
	line := 1
	if o.lenient {
		err = r.Each(all, attentive)
	} else {
		line, err = r.Document(o.Unpadded(all), attentive)
	}
	if fault, ok := err.(*lines.Fault); ok {
		return fault.At(f.Path, line)
	}
	return err
}
