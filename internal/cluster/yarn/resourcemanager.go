package yarn

import (
	"context"
	"fmt"
	"time"

	"github.com/iskra-engine/iskra/internal/hadooprpc"
)

// pollPause is the time between two questions about an application that is about to change.
const pollPause = 200 * time.Millisecond

// A resourceManager is YARN as its users see it. It takes one call at a time.
type resourceManager struct{ *hadooprpc.Client }

func dialResourceManager(s site) (rm resourceManager, err error) {
	if rm.Client, err = s.resourceManagerClient(clientService); err != nil {
		return rm, err
	}
	if s.kerberized() {
		if rm.Login.Kerberos, rm.Login.Principal = s.login, s[managerPrincipalKey]; rm.Login.Principal == "" {
			return rm, fmt.Errorf("hadoop.security.authentication is kerberos, but %s is not set", managerPrincipalKey)
		}
	}
	rm.Login.User, err = s.user()
	return rm, err
}

func (rm resourceManager) call(ctx context.Context, method string, request message) (message, error) {
	answer, err := rm.Call(ctx, method, request)
	if err != nil {
		return nil, fmt.Errorf("YARN's resource manager: %w", err)
	}
	return answer, nil
}

// newApplication returns an unused ID, and the size of the largest container.
func (rm resourceManager) newApplication(ctx context.Context) (applicationID, size, error) {
	answer, err := rm.call(ctx, "getNewApplication", nil)
	return applicationIn(answer.Get(1)), sizeIn(answer.Get(2)), err
}

// racks returns the rack of each host that runs containers.
func (rm resourceManager) racks(ctx context.Context) (map[string]string, error) {
	answer, err := rm.call(ctx, "getClusterNodes", message{}.Number(1, nodeRunning))
	racks := map[string]string{}
	for _, node := range answer.All(1) {
		racks[string(node.Get(1).Get(1))] = string(node.Get(3))
	}
	return racks, err
}

// submit returns once a queue has taken the application, or with the reason why none has.
func (rm resourceManager) submit(ctx context.Context, id applicationID, submission message) (report, error) {
	for {
		if _, err := rm.call(ctx, "submitApplication", message{}.Bytes(1, submission)); err != nil {
			return report{}, err
		}
		r, err := rm.await(ctx, id, func(r report) bool { return r.state >= accepted })
		if hadooprpc.IsException(err, "ApplicationNotFoundException") {
			continue // another resource manager took over before it was saved
		} else if err == nil && r.state >= failed {
			return r, r.failure()
		}
		return r, err
	}
}

func (rm resourceManager) report(ctx context.Context, id applicationID) (report, error) {
	answer, err := rm.call(ctx, "getApplicationReport", message{}.Bytes(1, id.encode()))
	return reportIn(answer.Get(1)), err
}

// await returns the first report that is as wanted. It asks less often as time goes by.
func (rm resourceManager) await(ctx context.Context, id applicationID, wanted func(report) bool) (report, error) {
	for pause := pollPause / 4; ; pause = min(pause+pause/4, time.Second) {
		r, err := rm.report(ctx, id)
		if err != nil || wanted(r) {
			return r, err
		} else if err := sleep(ctx, pause); err != nil {
			return r, err
		}
	}
}

// kill returns once the application has ended.
func (rm resourceManager) kill(ctx context.Context, id applicationID, reason string) error {
	for {
		answer, err := rm.call(ctx, "forceKillApplication", message{}.Bytes(1, id.encode()).Text(2, reason))
		if err != nil || answer.Uint(1) != 0 {
			return err
		} else if err := sleep(ctx, pollPause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
