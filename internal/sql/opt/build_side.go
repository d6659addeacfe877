package opt

import "github.com/iskra-engine/iskra/internal/sql/plan"

// chooseBuildSides makes each join hold its smaller side in memory, or the side
// that the user asked to broadcast.
func (o *optimizer) chooseBuildSides(n plan.Node) plan.Node {
	n = plan.MapInputs(n, o.chooseBuildSides)
	j, ok := n.(*plan.Join)
	if !ok || j.In != nil || j.Kind == plan.Single && j.Condition == nil {
		return n
	}
	cost := func(side plan.Node) float64 { return buildCost(o.estimator.Rows(side), o.estimator.width(side)) }
	buildLeft := j.LeftHint == plan.Broadcast
	if buildLeft == (j.RightHint == plan.Broadcast) {
		buildLeft = cost(j.Left) < cost(j.Right)
	}
	if buildLeft == j.BuildLeft {
		return n
	}
	return plan.With(j, func(j *plan.Join) { j.BuildLeft = buildLeft })
}
