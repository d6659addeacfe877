package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/iskra-engine/iskra/internal/job"
)

type work func(job.Task) ([]byte, error)

func (w work) Run(t job.Task) ([]byte, error) { return w(t) }

func withDriver(t *testing.T, test func(*testing.T, *Driver)) {
	c := properties(t, "master=local[2]")
	synctest.Test(t, func(t *testing.T) {
		d, err := Start(c)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Stop(true)
		test(t, d)
	})
}

// startEndless returns a channel for the error of a job that runs until it is killed.
func startEndless(ctx context.Context, d *Driver, group string) chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := d.Run(ctx, &job.Job{
			Final: &job.Node{Partitions: 1}, Partitions: []int{0}, Group: group,
			Work: work(func(t job.Task) ([]byte, error) { <-t.Context().Done(); return nil, nil }),
		}, nil)
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func TestEachWayToCancelEndsOnlyItsJobs(t *testing.T) {
	withDriver(t, func(t *testing.T, d *Driver) {
		ctx, cancel := context.WithCancelCause(t.Context())
		byContext, byGroup, byStop := startEndless(ctx, d, ""), startEndless(t.Context(), d, "g"), startEndless(t.Context(), d, "h")
		bored := errors.New("bored")
		cancel(bored)
		d.CancelGroup("g")
		synctest.Wait()
		d.Stop(true)
		for ended, want := range map[chan error]error{
			byContext: bored, byGroup: context.Canceled, byStop: ErrStopped, startEndless(t.Context(), d, ""): ErrStopped,
		} {
			if err := <-ended; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}

func TestBarrierFailsIfATaskNeverComes(t *testing.T) {
	withDriver(t, func(t *testing.T, d *Driver) {
		_, err := d.Run(t.Context(), &job.Job{
			Final: &job.Node{Partitions: 2, Barrier: true}, Partitions: []int{0, 1},
			Work: work(func(task job.Task) ([]byte, error) {
				partition := task.Launch().Partition
				messages, err := task.AllGather(fmt.Append(nil, partition))
				if got := fmt.Sprintf("%s", messages); got != "[0 1]" {
					t.Errorf("the first round gathered %s, %v", got, err)
				}
				if partition == 0 {
					_, err = task.AllGather(nil)
				}
				return nil, err
			}),
		}, nil)
		if err == nil || !strings.Contains(err.Error(), "without reaching the barrier") {
			t.Errorf("got %v", err)
		}
	})
}
