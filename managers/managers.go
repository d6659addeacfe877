// Package managers lets a program run on Kubernetes, YARN and Mesos. Import it for that effect:
//
//	import _ "github.com/iskra-engine/iskra/managers"
//
// `iskra build` and `iskra submit` add the import themselves.
package managers

import (
	_ "github.com/iskra-engine/iskra/internal/cluster/kubernetes"
	_ "github.com/iskra-engine/iskra/internal/cluster/mesos"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	_ "github.com/iskra-engine/iskra/internal/cluster/yarn"
	_ "github.com/iskra-engine/iskra/storage" // through which programs reach the nodes
)

// In a manager's container the process is not the application, so none of that may run.
func init() { runner.ServeIfAsked() }
