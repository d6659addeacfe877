package yarn

// place says how many of the lacking containers to ask for on each host, on each rack and anywhere. Each host's share of
// all the executors is its share of the waiting tasks' input. These are only wishes: after a delay YARN grants any node.
func place(lacking int, tasks, executors map[string]int, racks map[string]string) map[string]int {
	wishes := map[string]int{anywhere: lacking}
	allTasks, allExecutors := 0, lacking
	for host, n := range tasks {
		if racks[host] != "" { // else it has no node manager, or is another name of one
			allTasks += n
		}
	}
	for _, n := range executors {
		allExecutors += n
	}
	for host, n := range tasks {
		if racks[host] == "" || n == 0 {
			continue
		}
		share := (n*allExecutors + allTasks - 1) / allTasks
		if more := min(share-executors[host], lacking); more > 0 {
			wishes[host] = more
			wishes[racks[host]] = min(wishes[racks[host]]+more, lacking)
		}
	}
	return wishes
}
