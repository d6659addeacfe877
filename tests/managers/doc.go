// Package managers runs applications on Kubernetes, YARN and Mesos: `make test-managers`.
//
// Each manager's test starts a cluster, hands it to conform, and then tries what only it has.
package managers
