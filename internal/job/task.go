package job

// Task is what an executor offers to running [Work].
type Task interface {
	Partition() int
}
