package kubernetes

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
)

// Only the message tells a full quota from a lack of rights.
var exceededQuota = regexp.MustCompile(`exceeded quota: .*, requested: (\S+), used: \S+, limited: (\S+)`)

// quotaMayFree reports whether a pod was refused only because others have the quota that it needs.
func quotaMayFree(err error) bool {
	if !api.Is(err, api.Forbidden) {
		return false
	}
	match := exceededQuota.FindStringSubmatch(err.Error())
	if match == nil {
		return strings.Contains(err.Error(), "status unknown for quota") // which has just been made
	}
	limits := quantities(match[2])
	for name, requested := range quantities(match[1]) {
		if limit, ok := limits[name]; ok && requested.Cmp(limit) > 0 {
			return false
		}
	}
	return true
}

// quantities reads a list such as pods=1,requests.memory=1Gi.
func quantities(list string) map[string]resource.Quantity {
	found := map[string]resource.Quantity{}
	for entry := range strings.SplitSeq(list, ",") {
		name, amount, _ := strings.Cut(entry, "=")
		if quantity, err := resource.ParseQuantity(amount); err == nil {
			found[name] = quantity
		}
	}
	return found
}
