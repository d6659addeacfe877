package sched

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

// ParsePools reads the pools of a fairscheduler.xml. Where Spark would warn and
// carry on with a default, it returns an error that names the line and the pool.
func ParsePools(file []byte) ([]Pool, error) {
	p := poolParser{conf.NewXMLDecoder(file)}
	root, err := p.child()
	if err == nil && root == nil {
		err = errors.New("there is no <allocations> element")
	} else if err == nil && root.Name.Local == "pool" {
		err = errors.New("pools must be inside <allocations>")
	}
	if err != nil {
		return nil, p.errorIn("", err)
	}
	var pools []Pool
	for {
		element, err := p.child()
		if err != nil {
			return nil, p.errorIn("", err)
		}
		if element == nil {
			break
		}
		pool, err := p.pool(element, pools)
		if err != nil {
			return nil, p.errorIn(pool.Name, err)
		}
		pools = append(pools, pool)
	}
	if extra, err := p.child(); err != nil {
		return nil, p.errorIn("", err)
	} else if extra != nil {
		return nil, p.errorIn("", fmt.Errorf("<%s> comes after the end of <%s>", extra.Name.Local, root.Name.Local))
	}
	return pools, nil
}

type poolParser struct{ *xml.Decoder }

func (p poolParser) errorIn(pool string, err error) error {
	line, _ := p.InputPos()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New(syntax.Msg)
	}
	if pool == "" {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fmt.Errorf("line %d: pool %q: %w", line, pool, err)
}

// child returns the next element inside the current one, or nil at its end.
func (p poolParser) child() (*xml.StartElement, error) {
	for {
		token, err := p.Token()
		if err == io.EOF {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			return &token, nil
		case xml.EndElement:
			return nil, nil
		}
	}
}

func (p poolParser) pool(element *xml.StartElement, earlier []Pool) (Pool, error) {
	pool := Pool{Weight: 1}
	if element.Name.Local != "pool" {
		return pool, fmt.Errorf("expected <pool>, found <%s>", element.Name.Local)
	}
	var stray string
	for _, attr := range element.Attr {
		if attr.Name.Local == "name" {
			pool.Name = strings.TrimSpace(attr.Value)
		} else if attr.Name.Space == "" && attr.Name.Local != "xmlns" {
			stray = attr.Name.Local
		}
	}
	switch {
	case pool.Name == "":
		return pool, errors.New(`a pool needs a name, as in <pool name="production">`)
	case stray != "":
		return pool, fmt.Errorf("unknown attribute %s; settings are elements, as in <weight>2</weight>", stray)
	case slices.ContainsFunc(earlier, func(other Pool) bool { return other.Name == pool.Name }):
		return pool, errors.New("it is defined twice")
	}
	seen := map[string]bool{}
	for {
		setting, err := p.child()
		if setting == nil {
			return pool, err
		}
		name := setting.Name.Local
		if name == "pool" {
			return pool, errors.New("pools cannot be nested; is a </pool> missing?")
		} else if seen[name] {
			return pool, fmt.Errorf("<%s> is given twice", name)
		}
		seen[name] = true
		var value string
		if err := p.DecodeElement(&value, setting); err != nil {
			return pool, err
		}
		if err := pool.set(name, strings.TrimSpace(value)); err != nil {
			return pool, err
		}
	}
}

// set applies one setting. An empty value leaves the default, as in Spark.
func (p *Pool) set(name, value string) (err error) {
	if !slices.Contains([]string{"schedulingMode", "weight", "minShare"}, name) {
		return fmt.Errorf("unknown setting <%s>; there are <schedulingMode>, <weight> and <minShare>", name)
	}
	if value == "" {
		return nil
	}
	if name == "schedulingMode" {
		p.Fair, err = parseMode(name, value)
		return err
	}
	n, err := strconv.ParseInt(value, 10, 32)
	switch {
	case err != nil:
		return fmt.Errorf("%s is %q, but must be a whole number of at most 32 bits", name, value)
	case name == "minShare":
		p.MinShare = int(n)
	case n == 0:
		return errors.New("weight is 0, which gives it no defined share; use 1 and give the other pools more")
	default:
		p.Weight = int(n)
	}
	return nil
}

func parseMode(setting, value string) (fair bool, err error) {
	switch strings.ToUpper(value) {
	case "FAIR":
		return true, nil
	case "FIFO":
		return false, nil
	}
	return false, fmt.Errorf("%s is %q, but must be FIFO or FAIR", setting, value)
}
