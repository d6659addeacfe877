package stores

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A Hadoop is a name service of two name nodes, called "service". Its data nodes are named
// 127.0.0.2 to 127.0.0.4, unless it has Kerberos.
type Hadoop struct {
	Store
	ConfDir string // has the properties in hdfs-site.xml

	console *console
}

// HDFS returns a name service with no authentication.
var HDFS = shared(plainHDFS)

var plainHDFS = sync.OnceValue(func() *Hadoop { return startHadoop(nil, nil, nil) })

func startHadoop(flags []string, server, both map[string]string) *Hadoop {
	dir := newFolder()
	arguments := []string{dir}
	for _, properties := range []map[string]string{server, both} {
		for key, value := range properties {
			arguments = append(arguments, key+"="+value)
		}
	}
	console, ready := startConsole(dir, flags, dir, "Hdfs.java", arguments)
	h, ports := &Hadoop{console: console, ConfDir: newFolder()}, strings.Fields(ready)
	h.Store = Store{"HDFS", "hdfs://service", map[string]string{
		"dfs.nameservices": "service", "dfs.ha.namenodes.service": "a,b",
		"dfs.namenode.rpc-address.service.a": "localhost:" + ports[0], "dfs.namenode.rpc-address.service.b": "localhost:" + ports[1],
	}}
	maps.Copy(h.Properties, both)
	writeSite(h.ConfDir, "hdfs-site.xml", h.Properties)
	return h
}

// Ask has Hadoop's own client carry out a command of Hdfs.java.
func (h *Hadoop) Ask(t testing.TB, words ...string) string {
	t.Helper()
	return h.console.Ask(t, strings.ReplaceAll(strings.Join(words, " "), h.Root, ""))
}

// Realm and Principal are those of the user of [SecureHDFS].
const Realm, Principal = "ISKRA.TEST", "ada@" + Realm

// A Kerberized is a name service that encrypts data, and lets in only those with a ticket or a token.
type Kerberized struct {
	*Hadoop
	Krb5Conf, Keytab string
	Tickets          string // a cache that kinit has filled

	serverKeytab string
}

// SecureHDFS and PrivateHDFS return name services with a KDC each. The latter encrypts calls too.
var (
	SecureHDFS  = shared(func() Kerberized { return startKerberized("authentication") })
	PrivateHDFS = shared(privateHDFS)
)

var privateHDFS = sync.OnceValue(func() Kerberized { return startKerberized("privacy") })

func startKerberized(protection string) Kerberized {
	dir, port := newFolder(), freePorts(1)[0]
	k := Kerberized{Krb5Conf: filepath.Join(dir, "krb5.conf"), Keytab: filepath.Join(dir, "ada.keytab"), Tickets: filepath.Join(dir, "tickets")}
	check(os.WriteFile(k.Krb5Conf, fmt.Appendf(nil, `[libdefaults]
  default_realm = %[1]s
  udp_preference_limit = 1
  dns_lookup_kdc = false
  dns_canonicalize_hostname = false
[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]s
    kdc_listen = 127.0.0.1:%[2]s
    kdc_tcp_listen = 127.0.0.1:%[2]s
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
  }
`, Realm, port, dir), 0o600))
	command := func(name string, arguments ...string) *exec.Cmd {
		c := exec.Command(name, arguments...)
		c.Env = append(os.Environ(), "KRB5_CONFIG="+k.Krb5Conf, "KRB5_KDC_PROFILE="+k.Krb5Conf, "KRB5CCNAME="+k.Tickets)
		return c
	}
	check(command("/usr/sbin/kdb5_util", "create", "-s", "-P", "master").Run())
	servers := filepath.Join(dir, "hdfs.keytab")
	k.serverKeytab = servers
	for principal, keytab := range map[string]string{Principal: k.Keytab, "hdfs/localhost": servers, "HTTP/localhost": servers} {
		check(command("/usr/sbin/kadmin.local", "addprinc", "-randkey", principal).Run())
		check(command("/usr/sbin/kadmin.local", "ktadd", "-k", keytab, principal).Run())
	}
	await(start(command("/usr/sbin/krb5kdc", "-n")), func() error { return command("kinit", "-kt", k.Keytab, Principal).Run() })
	cipher := map[string]string{"privacy": "AES/CTR/NoPadding"}[protection] // the default is too slow for YARN's binaries
	k.Hadoop = startHadoop([]string{"-Djava.security.krb5.conf=" + k.Krb5Conf}, map[string]string{
		"dfs.namenode.keytab.file": servers, "dfs.datanode.keytab.file": servers, "dfs.datanode.kerberos.principal": "hdfs/localhost@" + Realm,
		"dfs.web.authentication.kerberos.principal": "HTTP/localhost@" + Realm, "dfs.block.access.token.enable": "true", "ignore.secure.ports.for.testing": "true",
	}, map[string]string{
		"hadoop.security.authentication": "kerberos", "dfs.namenode.kerberos.principal": "hdfs/_HOST@" + Realm,
		"hadoop.rpc.protection": protection, "dfs.data.transfer.protection": "privacy", "dfs.encrypt.data.transfer.cipher.suites": cipher,
	})
	return k
}
