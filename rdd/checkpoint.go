package rdd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/iskra-engine/iskra/internal/job"
)

const checkpointDirKey = "spark.checkpoint.dir"

// SetCheckpointDir sets spark.checkpoint.dir, a folder that every worker can reach.
func (sc *Context) SetCheckpointDir(dir string) { sc.conf.Set(checkpointDirKey, dir) }

// Checkpoint computes the rows now, writes them beneath the checkpoint folder,
// and returns an RDD that reads them from there and has no other lineage. The
// files outlive the application; [Context.ObjectFile] reads them.
func (r RDD[T]) Checkpoint[_ OnUse](ctx context.Context) (RDD[T], error) {
	n, err := checkpoint[T](ctx, r.node)
	return rddOf[T](n), err
}

// Checkpoint is [RDD.Checkpoint]. It keeps the partitioning.
func (p Pairs[K, V]) Checkpoint[_ OnUse](ctx context.Context) (Pairs[K, V], error) {
	n, err := checkpoint[Pair[K, V]](ctx, p.node)
	return pairsOf[K, V](n), err
}

func checkpoint[T any](ctx context.Context, parent *node) (*node, error) {
	const name = "Checkpoint"
	sc := parent.must().sc
	dir, _ := sc.Conf(checkpointDirKey)
	if dir == "" {
		return nil, whole(parent, name).explain(fmt.Errorf("no folder is set; call SetCheckpointDir or set %s", checkpointDirKey))
	}
	// Application ids can repeat, and two applications can share the folder.
	folder := fmt.Sprintf("%s/%s/rdd-%d-%s", strings.TrimSuffix(dir, "/"), sc.AppID(), parent.id, strings.ToLower(rand.Text()[:8]))
	if err := saveObjects[T](ctx, parent, name, folder, nil); err != nil {
		return nil, err
	}
	n := readObjects[T](sc, name, folder)
	l, err := n.resolve(ctx)
	if err != nil {
		return nil, err
	}
	l.partitioner = parent.layout().partitioner // nobody else has n yet
	return n, nil
}

// LocalCheckpoint computes the rows now and returns an RDD that the executors
// keep, with no lineage. It is quicker than Checkpoint, but if an executor is
// lost the RDD is lost with it, and its actions fail.
func (r RDD[T]) LocalCheckpoint[_ OnUse](ctx context.Context) (RDD[T], error) {
	n, err := localCheckpoint[T](ctx, r.node)
	return rddOf[T](n), err
}

// LocalCheckpoint is [RDD.LocalCheckpoint]. It keeps the partitioning.
func (p Pairs[K, V]) LocalCheckpoint[_ OnUse](ctx context.Context) (Pairs[K, V], error) {
	n, err := localCheckpoint[Pair[K, V]](ctx, p.node)
	return pairsOf[K, V](n), err
}

func localCheckpoint[T any](ctx context.Context, parent *node) (*node, error) {
	const name = "LocalCheckpoint"
	kept := persist[T](whole(parent, name), MemoryAndDisk)
	if _, err := fetchAll(ctx, kept, name, counter[T]{}); err != nil {
		kept.unpersist()
		return nil, err
	}
	n := parent.sc.newNode(name, nil, nil)
	l := leafLayout(kept.layout().partitions, lost[T]{place(n.String())})
	l.partitioner, n.cache = kept.layout().partitioner, kept.cache
	n.resolved.Store(l)
	return n, nil
}

type lost[T any] struct{ place }

func (l lost[T]) stream(*Task, int, sink[T]) error {
	return l.blame(job.Permanent(errors.New("a partition was lost or unpersisted, and has no lineage to compute it from; Checkpoint survives the loss of an executor")))
}
