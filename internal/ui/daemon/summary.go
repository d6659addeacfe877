package daemon

import (
	"net/http"
	"reflect"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master"
	"github.com/iskra-engine/iskra/internal/ui/web"
)

// handleSummary serves a master's summary as Spark does: whole, a field at a time, and as
// shares of the cluster. It returns the paths, which are fit for those with no token.
func handleSummary(mux *http.ServeMux, m Master) (paths []string) {
	handle := func(path string, view func(master.Summary) any) {
		paths = append(paths, path, path+"/")
		handleGet(mux, path, func(w http.ResponseWriter, r *http.Request) {
			s := m.Summary()
			if web.Anonymous(r) {
				clearReasons(s)
			}
			web.WriteJSON(w, view(s))
		})
	}
	handle("/json", func(s master.Summary) any { return s })
	handle("/json/clusterutilization", utilization)
	for field := range reflect.TypeFor[master.Summary]().Fields() {
		name := field.Tag.Get("json")
		handle("/json/"+name, func(s master.Summary) any {
			return map[string]any{name: reflect.ValueOf(s).FieldByIndex(field.Index).Interface()}
		})
	}
	return paths
}

// clearReasons removes the only text that may quote what a program printed, and so its data.
func clearReasons(s master.Summary) {
	for _, apps := range [][]master.AppSummary{s.ActiveApps, s.CompletedApps} {
		for i := range apps {
			apps[i].Reason = ""
		}
	}
	for _, drivers := range [][]master.DriverSummary{s.ActiveDrivers, s.CompletedDrivers} {
		for i := range drivers {
			drivers[i].Reason = ""
		}
	}
}

// utilization is what autoscalers read. A cluster with no workers counts as full.
func utilization(s master.Summary) any {
	percent := func(used, all int64) int64 {
		if all == 0 {
			return 100
		}
		return 100 * used / all
	}
	cores, coresUsed := int64(s.Cores), int64(s.CoresUsed)
	return map[string]int64{
		"cores": cores, "coresused": coresUsed, "coresutilization": percent(coresUsed, cores),
		"memory": s.Memory, "memoryused": s.MemoryUsed, "memoryutilization": percent(s.MemoryUsed, s.Memory),
		"waitingDrivers": int64(driverStates(s)[protocol.DriverSubmitted]),
	}
}
