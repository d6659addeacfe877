// Package yarn runs applications on Hadoop's YARN, which it speaks to by Hadoop's RPC.
//
//	submitter --- submits ---> resource manager <--- asks for containers --- application master
//	driver <------------------------- link ------------------------------->  application master
//	                                             node manager <--- starts ---'
//
// One binary is staged on HDFS, and every container runs it as a runner. Only the application
// master may ask YARN for containers, so it is the driver's agent: the driver's fleet decides
// how many executors there are and what each is called. In cluster mode the driver is its child.
//
// Secrets travel only among a container's credentials, over the link, or sealed with one that did.
// Start with submit.go, then provider.go for the driver's end of the link and master.go for the other.
package yarn

import (
	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/conf"
)

func init() {
	cluster.Register(cluster.Kind{
		Prefix: "yarn", Addrs: managerAddresses, Connect: connect,
		Deployer: newDeployer, WaitKey: "spark.yarn.submit.waitAppCompletion", Waits: true,
	})
}

func managerAddresses(c *conf.Conf) ([]string, error) {
	s, err := configureSite(c)
	if err != nil {
		return nil, err
	}
	return s.addresses(clientService)
}
