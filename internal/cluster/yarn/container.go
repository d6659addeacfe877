package yarn

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	credentialsVariable = "HADOOP_TOKEN_FILE_LOCATION"
	secretName          = "iskra.secret"
)

var (
	masterRole   = runner.NewRole("yarn-master", playMaster)
	executorRole = runner.NewRole("yarn-executor", playExecutor)
)

// An assignment is what anyone may know of an executor's container.
type assignment struct {
	Ticket runner.Ticket
	Logs   string // their page on the node manager
}

func playExecutor(a assignment) error {
	_, secret, err := ownCredentials()
	if err != nil {
		return err
	}
	c := ownContainer()
	c.Page = a.Logs
	return runner.RunExecutor(a.Ticket, secret, c)
}

func ownContainer() runner.Container {
	return runner.Container{Name: os.Getenv("CONTAINER_ID"), Host: os.Getenv("NM_HOST"), LocalDirs: conf.SplitList(os.Getenv("LOCAL_DIRS"))}
}

// credentials are what a node manager writes to a file that only the container's user can read.
func credentials(tokens []hadooprpc.Token, s rpc.Secret) []byte {
	secret, _ := json.Marshal(s)
	return hadooprpc.Credentials(tokens, map[string][]byte{secretName: secret})
}

func ownCredentials() (tokens []hadooprpc.Token, s rpc.Secret, _ error) {
	given, err := hdfs.LoadCredentialsFile(os.Getenv(credentialsVariable))
	if err != nil {
		return nil, s, fmt.Errorf("cannot read the container's credentials: %w", err)
	} else if json.Unmarshal(given.SecretKeys[secretName], &s) != nil {
		return nil, s, errors.New("the container's credentials lack the application's secret")
	}
	for _, t := range given.Tokens {
		tokens = append(tokens, hadooprpc.Token(*t))
	}
	return tokens, s, nil
}

// The exit statuses that are YARN's own, from its ContainerExitStatus.
const (
	aborted, disksFailed, preempted       = -100, -101, -102
	overVirtualMemory, overPhysicalMemory = -103, -104
	firstKilledByYARN, lastKilledByYARN   = -108, -105
)

// fateOf reads a ContainerStatusProto. The application is not to blame for a node that went or a container that was taken away.
func fateOf(status message, host string) fate {
	name, exit := containerName(status.Get(1)), int32(status.Uint(4))
	f := fate{Container: name, Reason: fmt.Sprintf("%s on %s ended with status %d", name, host, exit)}
	if words := withoutStacks(string(status.Get(3))); words != "" {
		f.Reason += ": " + words
	}
	switch {
	case exit == overVirtualMemory || exit == overPhysicalMemory:
		f.Reason, _, _ = strings.Cut(f.Reason, "\nDump of the process-tree")
		f.Reason, f.BlameApp = f.Reason+" Raise spark.executor.memoryOverhead.", true
	case exit == 0, exit == aborted, exit == disksFailed, exit == preempted, exit >= firstKilledByYARN && exit <= lastKilledByYARN:
	default:
		f.BlameApp = true
	}
	return f
}
