package lease

import (
	"fmt"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A program is what an application's executors run.
type program struct {
	assignment protocol.Assign
	files      protocol.FileSet
}

func openProgram(app cluster.Application) (_ *program, err error) {
	p := &program{assignment: protocol.Assign{Name: app.Name, Driver: app.Driver}, files: protocol.FileSet{}}
	defer func() {
		if err != nil {
			p.files.Close()
		}
	}()
	if app.Binary != "" { // else the nodes have it
		if p.assignment.Binary, err = p.files.Add(app.Binary); err != nil {
			return nil, fmt.Errorf("the application's binary: %w", err)
		}
	}
	if p.assignment.Files, err = p.files.AddAll(app.Files); err != nil {
		return nil, fmt.Errorf("spark.files: %w", err)
	}
	p.assignment.Args = protocol.Bytes(app.Args)
	for key, value := range app.Env {
		p.assignment.Env = append(p.assignment.Env, []byte(key+"="+value))
	}
	return p, nil
}

func (p *program) assign(executor string) protocol.Assign {
	assignment := p.assignment
	assignment.Executor = executor
	return assignment
}
