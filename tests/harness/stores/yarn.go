package stores

import (
	"maps"
	"os"
	"path/filepath"
)

// YarnHosts are the node managers of a [Yarn]. Without Kerberos, each has a data node beside it.
var YarnHosts = []string{"127.0.0.2", "127.0.0.3"}

// A Yarn is two resource managers and two node managers, of 8 GiB and 8 cores each, over a name service. Its queues
// are default, reports, tiny, which is too small for any executor, and closed, which admits only the user "boss".
type Yarn struct {
	*console // takes the commands of Yarn.java
	Files    *Hadoop
	ConfDir  string // what a client needs, of both
	Dir      string // has a folder for each host, with its local and log folders
}

// YARN returns a cluster with no authentication.
var YARN = shared(func() *Yarn { return startYarn(plainHDFS(), nil, nil) })

// A KerberizedYarn encrypts its calls, and lets in only those with a ticket or a token.
type KerberizedYarn struct {
	*Yarn
	Realm Kerberized
}

// PrivateYARN returns a cluster over [PrivateHDFS].
var PrivateYARN = shared(func() KerberizedYarn {
	k := privateHDFS()
	return KerberizedYarn{startYarn(k.Hadoop, []string{"-Djava.security.krb5.conf=" + k.Krb5Conf}, map[string]string{
		"yarn.resourcemanager.principal": "hdfs/_HOST@" + Realm, "yarn.resourcemanager.keytab": k.serverKeytab,
		"hadoop.rpc.protection":      "privacy,integrity,authentication", // where HDFS takes only the first
		"yarn.nodemanager.principal": "hdfs/localhost@" + Realm, "yarn.nodemanager.keytab": k.serverKeytab,
	}), k}
})

func startYarn(files *Hadoop, flags []string, more map[string]string) *Yarn {
	y := &Yarn{Files: files, ConfDir: newFolder(), Dir: newFolder()}
	core := map[string]string{
		"fs.defaultFS": files.Root,
		"dfs.client.failover.proxy.provider.service": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	}
	maps.Copy(core, files.Properties)
	site := map[string]string{
		"yarn.resourcemanager.cluster-id": "test", "yarn.resourcemanager.ha.enabled": "true", "yarn.resourcemanager.ha.rm-ids": "a,b",
		"yarn.resourcemanager.ha.id":                         "a", // for the web proxy, which reads the file again
		"yarn.resourcemanager.ha.automatic-failover.enabled": "false", "yarn.resourcemanager.recovery.enabled": "true",
		"yarn.resourcemanager.fs.state-store.uri": "file://" + y.Dir + "/state", "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "500",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200", "yarn.resourcemanager.connect.retry-interval.ms": "200",
		"yarn.scheduler.minimum-allocation-mb": "128", "yarn.scheduler.maximum-allocation-mb": "4096", "yarn.scheduler.maximum-allocation-vcores": "4",
		"hadoop.http.staticuser.user": "ada", "yarn.acl.enable": "true", "yarn.admin.acl": "boss", "yarn.cluster.max-application-priority": "10",
		"yarn.node-labels.enabled": "true", "yarn.node-labels.fs-store.root-dir": "file://" + y.Dir + "/labels",
		"yarn.nodemanager.resource.memory-mb": "8192", "yarn.nodemanager.resource.cpu-vcores": "8",
		"yarn.nodemanager.resource.memory.enforced": "false", // so that it kills, rather than leave that to cgroups
		"yarn.nodemanager.vmem-check-enabled":       "false", "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
		"yarn.nodemanager.env-whitelist": "PATH,LANG", "yarn.nodemanager.user-home-dir": y.Dir,
	}
	services := []string{"address", "scheduler.address", "admin.address", "resource-tracker.address", "webapp.address"}
	for i, port := range freePorts(2 * len(services)) {
		site["yarn.resourcemanager."+services[i/2]+"."+"ab"[i%2:][:1]] = "localhost:" + port
	}
	maps.Copy(site, more)
	queues := map[string]string{}
	for key, value := range map[string]string{
		"maximum-am-resource-percent": "1", "schedule-asynchronously.enable": "false", "rack-locality-additional-delay": "20", "root.queues": "default,reports,tiny,closed",
		"resource-calculator":          "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
		"root.acl_submit_applications": " ", "root.acl_administer_queue": " ", "root.accessible-node-labels.fast.capacity": "100",
		"root.default.capacity": "80", "root.default.user-limit-factor": "2", "root.default.acl_submit_applications": "*",
		"root.reports.capacity": "10", "root.reports.user-limit-factor": "10", "root.reports.acl_submit_applications": "*",
		"root.reports.accessible-node-labels.fast.capacity": "100",
		"root.tiny.capacity": "1", "root.tiny.maximum-capacity": "1", "root.tiny.acl_submit_applications": "*",
		"root.closed.capacity": "9", "root.closed.acl_submit_applications": "boss",
	} {
		queues["yarn.scheduler.capacity."+key] = value
	}
	writeSite(y.ConfDir, "core-site.xml", core)
	writeSite(y.ConfDir, "yarn-site.xml", site)
	writeSite(y.ConfDir, "capacity-scheduler.xml", queues)
	// With a file of its own, Java asks no name server about the hosts.
	hosts := filepath.Join(y.Dir, "hosts")
	check(os.WriteFile(hosts, []byte("127.0.0.1 localhost "+must(os.Hostname())+"\n"), 0o600))
	y.console, _ = startConsole(y.Dir, append(flags, "-Djdk.net.hosts.file="+hosts, "--add-opens=java.base/java.lang=ALL-UNNAMED"), y.ConfDir, "Yarn.java", YarnHosts)
	return y
}
