package yarn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A submission is an application on its way to YARN.
type submission struct {
	settings
	rm     resourceManager
	id     applicationID
	master size

	name   string
	binary string   // of every container
	ship   []string // the driver's files
	secret rpc.Secret
	brief  brief
}

// newSubmission gets an ID, if the cluster has containers of the sizes that are needed.
func newSubmission(ctx context.Context, s settings, rm resourceManager, master, executor demand) (*submission, error) {
	id, most, err := rm.newApplication(ctx)
	if err != nil {
		return nil, err
	}
	return &submission{settings: s, rm: rm, id: id, master: master.size}, cmp.Or(master.fit(most), executor.fit(most))
}

// send stages the application and has a queue take it. If it fails, it leaves nothing behind.
func (sub *submission) send(ctx context.Context) (r report, _ error) {
	parent, err := sub.stagingParent(sub.rm.Login.User)
	if err != nil {
		return r, err
	}
	sub.site.sweep(ctx, sub.rm, parent, sub.id)
	st, err := sub.openStage(ctx, parent, sub.id)
	if err != nil {
		return r, err
	}
	launch, err := sub.stageFiles(ctx, st)
	if err != nil {
		sub.site.unstage(st.folder)
		return r, err
	}
	if r, err = sub.rm.submit(ctx, sub.id, sub.encode(launch)); err != nil {
		sub.abort("it could not be submitted")
	}
	return r, err
}

// lastWait bounds what is done for an application whose driver is leaving.
const lastWait = 30 * time.Second

// abort ends an application that has no application master to end it.
func (sub *submission) abort(reason string) error {
	ctx, cancel := context.WithTimeout(context.Background(), lastWait)
	defer cancel()
	defer sub.site.unstage(sub.brief.Staging)
	return sub.rm.kill(ctx, sub.id, reason)
}

// stageFiles returns the application master's launch.
func (sub *submission) stageFiles(ctx context.Context, st stage) (l launchContext, err error) {
	b := &sub.brief
	b.App, b.User, b.Site, b.Env, b.Staging = sub.id, sub.rm.Login.User, sub.site, sub.masterEnv, st.folder
	b.Access, b.Attempts, b.Pace, b.Resources = sub.access, sub.attempts, sub.pace, map[string]resource{}
	b.History, b.DiagnosticsBytes, b.SilenceIsFailure = sub.historyOf(sub.id), sub.diagnosticsBytes, sub.silenceIsFailure
	if l.env, err = runtimeVariables(sub.masterEnv); err != nil {
		return l, err
	}
	l.env[runner.Variable], l.access = masterRole.Value(struct{}{}), sub.access
	if b.Racks, err = sub.rm.racks(ctx); err != nil {
		return l, err
	}
	if keytab := sub.site[keytabKey]; keytab != "" && sub.site.kerberized() && b.Spec != nil {
		if b.Keytab, err = os.ReadFile(keytab); err != nil {
			return l, err
		}
	}
	if b.Resources[binaryName], err = st.copy(binaryName, sub.binary); err != nil {
		return l, fmt.Errorf("staging the program: %w", err)
	} else if err := st.distribute(sub.files, false, b.Resources); err != nil {
		return l, fmt.Errorf("spark.yarn.dist.files: %w", err)
	} else if err := st.distribute(sub.archives, true, b.Resources); err != nil {
		return l, fmt.Errorf("spark.yarn.dist.archives: %w", err)
	}
	l.resources = maps.Clone(b.Resources)
	for i, path := range sub.ship {
		if l.resources[shippedName(i)], err = st.copy(shippedName(i), path); err != nil {
			return l, fmt.Errorf("staging the driver's files: %w", err)
		}
	}
	sealed, err := b.seal(sub.secret)
	if err != nil {
		return l, err
	} else if l.resources[briefName], err = st.put(briefName, bytes.NewReader(sealed)); err != nil {
		return l, err
	}
	tokens, err := sub.site.delegate(ctx, sub.reached(st.folder), sub.unrenewed)
	l.credentials = credentials(tokens, sub.secret)
	return l, err
}

// reached returns paths on each file system that containers need a token for.
func (s settings) reached(staging string) (paths []string) {
	for _, name := range slices.Concat([]string{staging, "/"}, s.fileSystems, s.files, s.archives) {
		if path, err := absolute(name); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// encode returns an ApplicationSubmissionContextProto.
func (sub *submission) encode(master launchContext) message {
	m := message{}.Bytes(1, sub.id.encode()).Text(2, sub.name).Text(3, sub.queue).Bytes(5, master.encode()).
		Number(8, uint64(sub.attempts.Most)).Bytes(9, sub.master.encode()).Text(10, sub.kind).
		Bytes(17, resourceRequest(0, anywhere, sub.master, 1, sub.masterLabel))
	if sub.priority >= 0 {
		m = m.Bytes(4, message{}.Number(1, uint64(sub.priority)))
	}
	for _, tag := range sub.tags {
		m = m.Text(12, tag)
	}
	if sub.attempts.ValidityMillis > 0 {
		m = m.Number(13, uint64(sub.attempts.ValidityMillis))
	}
	if sub.rolledLogs != "" {
		m = m.Bytes(14, message{}.Text(3, sub.rolledLogs).Bytes(4, []byte(sub.unrolledLogs)))
	}
	return m
}
