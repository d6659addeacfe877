package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// peakMemory sums the peak resident memory of live processes and all their
// descendants. It is zero on a system without /proc.
func peakMemory(roots []*process) (bytes int64) {
	children := map[string][]string{}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		parent := procField(status, "PPid")
		children[parent] = append(children[parent], filepath.Base(filepath.Dir(status)))
	}
	var pids []string
	for _, root := range roots {
		pids = append(pids, fmt.Sprint(root.Process.Pid))
	}
	for i := 0; i < len(pids); i++ {
		bytes += procBytes("/proc/"+pids[i]+"/status", "VmHWM")
		pids = append(pids, children[pids[i]]...)
	}
	return bytes
}

func describeHardware() string {
	description := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if model := procField("/proc/cpuinfo", "model name"); model != "" {
		description += " of " + model
	}
	if memory := procBytes("/proc/meminfo", "MemTotal"); memory > 0 {
		description += fmt.Sprintf(", %.1f GB", float64(memory)/(1<<30))
	}
	return description
}

// procField returns the value of a file's first "name: value" line, or "".
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func procBytes(path, name string) int64 {
	var kilobytes int64
	fmt.Sscan(procField(path, name), &kilobytes)
	return kilobytes << 10
}
