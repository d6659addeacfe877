package kubernetes

import (
	"fmt"
	"strings"
)

// unsupported are Spark's properties that would change where or how pods run. Each is refused unless it has a harmless value.
var unsupported = []struct{ key, harmless, instead string }{
	{"allocation.pods.allocator", "direct", "pods are made directly"},
	{"allocation.maximum", "", "spark.executor.maxNumFailures bounds how many are replaced"},
	{"allocation.recoveryMode.enabled", "false", "an executor that ran out of memory is replaced by one like it"},
	{"decommission.script", "/opt/decom.sh", "a pod template can have a preStop hook"},
	{"driver.pod.featureSteps", "", "use a pod template"},
	{"driver.pod.excludedFeatureSteps", "", "use a pod template"},
	{"driver.service.ipFamilies", "IPv4", noService},
	{"driver.service.ipFamilyPolicy", "SingleStack", noService},
	{"driver.service.label.*", "", noService},
	{"driver.service.annotation.*", "", noService},
	{"driver.waitToReusePersistentVolumeClaim", "false", "a claim is deleted with its pod"},
	{"executor.pod.featureSteps", "", "use a pod template"},
	{"executor.pod.excludedFeatureSteps", "", "use a pod template"},
	{"executor.decommissionLabel", "", "pods keep their labels"},
	{"executor.podDeletionCost", "", "pods are made directly"},
	{"executor.rollInterval", "0", "executors are not replaced while they work"},
	{"executor.resizeInterval", "0", "pods keep their size"},
	{"executor.pvc.resizeInterval", "0", "claims keep their size"},
	{"kerberos.krb5.path", "", "use " + prefix + "kerberos.krb5.configMapName"},
	{"scheduler.volcano.*", "", "make the PodGroup yourself, and name it in an annotation"},
}

const noService = "no Service is made, since executors reach the driver at its pod's address"

func refuseUnsupported(properties map[string]string) error {
	for key, value := range inOrder(withPrefix(properties, prefix)) {
		for _, u := range unsupported {
			family, isFamily := strings.CutSuffix(u.key, "*")
			if (key == u.key || isFamily && strings.HasPrefix(key, family)) && !isSame(value, u.harmless) {
				return fmt.Errorf("%s%s is not supported: %s", prefix, key, u.instead)
			}
		}
		if strings.HasSuffix(key, "container.image") && strings.Contains(value, "{{SPARK_VERSION}}") {
			return fmt.Errorf("%s%s cannot have {{SPARK_VERSION}}: it must be an image of Iskra", prefix, key)
		}
	}
	return nil
}

// isSame lets a time of zero have any unit.
func isSame(value, harmless string) bool {
	if value = strings.TrimSpace(value); harmless == "0" {
		value = strings.TrimRight(value, "dhimnsu")
	}
	return strings.EqualFold(value, harmless)
}
