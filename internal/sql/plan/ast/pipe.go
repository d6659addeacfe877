package ast

import "github.com/iskra-engine/iskra/internal/sql/fn"

// Pipe has the rows that an outside program makes of the Args of each partition or, if
// Grouped, of each group. The function takes the Keys after those, and returns a struct
// of the columns.
type Pipe struct {
	At
	Input    Relation
	Function *fn.User
	Args     []Expr
	Grouped  bool
	Keys     []Expr
	Order    []SortKey // within a group
	Barrier  bool
}

// TableArgument is TABLE(query) in a call of a table function, which then takes each
// row as a struct.
type TableArgument struct {
	At
	Query     Relation
	Single    bool // all the rows are one partition
	Partition []Expr
	Order     []SortKey
}

func (*Pipe) relation()      {}
func (*TableArgument) expr() {}
