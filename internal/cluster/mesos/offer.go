package mesos

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

type offer struct {
	ID         id          `json:"id"`
	Agent      id          `json:"agent_id"`
	Hostname   string      `json:"hostname"`
	Resources  []resource  `json:"resources"`
	Attributes []attribute `json:"attributes"`
}

// A resource goes back to Mesos with the role and reservation that it came with.
type resource struct {
	Name        string         `json:"name"`
	Type        string         `json:"type"`
	Scalar      scalar         `json:"scalar"`
	Role        string         `json:"role,omitzero"`
	Reservation jsontext.Value `json:"reservation,omitzero"`
	Allocation  jsontext.Value `json:"allocation_info,omitzero"`
}

type scalar struct {
	Value float64 `json:"value"`
}

// thousandths are what Mesos counts in.
func thousandths(amount float64) int64 { return int64(math.Round(amount * 1000)) }

// has returns the whole cpus, or megabytes of mem, that are left.
func (o *offer) has(name string) int64 {
	var sum int64
	for _, r := range o.Resources {
		if r.Name == name {
			sum += thousandths(r.Scalar.Value)
		}
	}
	return sum / 1000
}

// carve takes an amount that the offer has, first from what is reserved for our role.
func (o *offer) carve(name string, amount int64) (taken []resource) {
	left := amount * 1000
	for _, reserved := range []bool{true, false} {
		for i, r := range o.Resources {
			part := min(left, thousandths(r.Scalar.Value))
			if r.Name != name || part == 0 || reserved != (r.Role != "" && r.Role != "*") {
				continue
			}
			o.Resources[i].Scalar.Value = float64(thousandths(r.Scalar.Value)-part) / 1000
			r.Scalar.Value, left = float64(part)/1000, left-part
			taken = append(taken, r)
		}
	}
	return taken
}

type attribute struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Scalar scalar `json:"scalar"`
	Text   id     `json:"text"`
	Set    struct {
		Items []string `json:"item"`
	} `json:"set"`
	Ranges struct {
		Ranges []span `json:"range"`
	} `json:"ranges"`
}

// A span's ends are 64-bit, which JSON may give as numbers or as text.
type span struct {
	Begin jsontext.Value `json:"begin"`
	End   jsontext.Value `json:"end"`
}

func (s span) holds(n float64) bool {
	begin, _ := strconv.ParseFloat(strings.Trim(string(s.Begin), `"`), 64)
	end, _ := strconv.ParseFloat(strings.Trim(string(s.End), `"`), 64)
	return begin <= n && n <= end
}

// A constraint needs an attribute to be there, and to allow one of the values if there are any.
type constraint struct {
	name   string
	values []string
}

// parseConstraints reads such as "os:debian,centos;gpu".
func parseConstraints(text string) (all []constraint, _ error) {
	for part := range strings.SplitSeq(text, ";") {
		name, values, _ := strings.Cut(part, ":")
		c := constraint{name: strings.TrimSpace(name), values: conf.SplitList(values)}
		if c.name != "" {
			all = append(all, c)
		} else if strings.TrimSpace(part) != "" {
			return nil, fmt.Errorf("%q names no attribute: want NAME:VALUE,VALUE;NAME:VALUE", part)
		}
	}
	return all, nil
}

func (c constraint) allows(a attribute) bool {
	if a.Name != c.name || len(c.values) == 0 {
		return a.Name == c.name
	}
	if a.Type == "SET" {
		return !slices.ContainsFunc(c.values, func(v string) bool { return !slices.Contains(a.Set.Items, v) })
	}
	return slices.ContainsFunc(c.values, func(v string) bool {
		n, err := strconv.ParseFloat(v, 64)
		switch a.Type {
		case "SCALAR":
			return err == nil && n <= a.Scalar.Value
		case "RANGES":
			return err == nil && slices.ContainsFunc(a.Ranges.Ranges, func(s span) bool { return s.holds(n) })
		}
		return v == a.Text.Value
	})
}

// A need is the least that a task can do with.
type need struct {
	cores, megabytes int64
	constraints      []constraint
}

// unmet says why an offer will not do, or returns "".
func (n need) unmet(o *offer) string {
	for _, c := range n.constraints {
		if !slices.ContainsFunc(o.Attributes, c.allows) {
			return fmt.Sprintf("the agent %s does not meet the constraint on %s", o.Hostname, c.name)
		}
	}
	if o.has("cpus") < n.cores || o.has("mem") < n.megabytes {
		return fmt.Sprintf("%d cores and %dm are needed, but Mesos offers %d and %dm on %s", n.cores, n.megabytes, o.has("cpus"), o.has("mem"), o.Hostname)
	}
	return ""
}
