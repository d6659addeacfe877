package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	// localVolumes starts the names of those that are for spills and shuffles.
	localVolumes    = "spark-local-dir-"
	defaultLocalDir = "/var/data/iskra"

	// onDemand is the name of a claim that is to be made for each pod.
	onDemand = "OnDemand"
)

// A volume is the properties of one, such as mount.path and options.server. Each is removed as it is used.
type volume struct {
	key      string // what its properties start with
	settings map[string]string
	err      error
}

func (v *volume) optional(name string) string {
	defer delete(v.settings, name)
	return v.settings[name]
}

func (v *volume) required(name string) string {
	value := v.optional(name)
	if value == "" {
		v.err = cmp.Or(v.err, fmt.Errorf("%s%s is not set", v.key, name))
	}
	return value
}

// addVolumes adds those of the properties ROLE.volumes.KIND.NAME.SETTING.
func (b *builder) addVolumes() error {
	volumes := map[string]*volume{}
	for key, value := range b.family(b.role + ".volumes.") {
		parts := strings.SplitN(key, ".", 3)
		if len(parts) < 3 {
			return fmt.Errorf("%s%s.volumes.%s is not of the form volumes.KIND.NAME.SETTING", prefix, b.role, key)
		}
		id := parts[0] + "." + parts[1]
		if volumes[id] == nil {
			volumes[id] = &volume{key: prefix + b.role + ".volumes." + id + ".", settings: map[string]string{}}
		}
		volumes[id].settings[parts[2]] = value
	}
	for id, v := range inOrder(volumes) {
		kind, name, _ := strings.Cut(id, ".")
		kind, source := b.sourceOf(kind, v)
		mount := b.mount(name, v.required("mount.path"), kind, source)
		setIfGiven(mount, "subPath", v.optional("mount.subPath"))
		setIfGiven(mount, "subPathExpr", v.optional("mount.subPathExpr"))
		v.optional("mount.readOnly")
		mount["readOnly"] = b.Bool(v.key+"mount.readOnly", false)
		if v.err != nil {
			return v.err
		}
		if len(v.settings) > 0 {
			return fmt.Errorf("%s%s is not supported for this volume", v.key, slices.Min(slices.Collect(maps.Keys(v.settings))))
		}
	}
	return nil
}

func (b *builder) sourceOf(kind string, v *volume) (string, api.Object) {
	source := api.Object{}
	switch kind {
	case "hostPath":
		source["path"] = v.required("options.path")
		setIfGiven(source, "type", v.optional("options.type"))
	case "emptyDir":
		setIfGiven(source, "medium", v.optional("options.medium"))
		setIfGiven(source, "sizeLimit", v.optional("options.sizeLimit"))
	case "nfs":
		source["server"], source["path"] = v.required("options.server"), v.required("options.path")
	case "persistentVolumeClaim":
		claim := v.required("options.claimName")
		if claim == onDemand {
			return "ephemeral", api.Object{"volumeClaimTemplate": b.claim(v)}
		}
		source["claimName"] = strings.ReplaceAll(claim, "SPARK_EXECUTOR_ID", b.executor)
	default:
		v.err = fmt.Errorf("%s*: the kinds of volume are hostPath, emptyDir, nfs and persistentVolumeClaim; a pod template can have others", v.key)
	}
	return kind, source
}

// claim describes one that Kubernetes makes with the pod and deletes with it, so that the driver needs no right to.
func (b *builder) claim(v *volume) api.Object {
	mode := "ReadWriteOncePod"
	if b.Bool(prefix+"legacy.useReadWriteOnceAccessMode", false) {
		mode = "ReadWriteOnce"
	}
	claim := api.Object{"spec": api.Object{"accessModes": []string{mode}}}
	field(claim, "spec", "resources", "requests")["storage"] = v.required("options.sizeLimit")
	setIfGiven(field(claim, "spec"), "storageClassName", v.optional("options.storageClass"))
	field(claim, "metadata", "labels")[appLabel] = b.appID
	for key := range v.settings {
		if kind, name, _ := strings.Cut(key, "."); kind == "label" || kind == "annotation" {
			field(claim, "metadata", kind+"s")[name] = v.optional(key)
		}
	}
	return claim
}

// addLocalDirs gives the pod a working folder, and room to spill unless it has volumes for that.
func (b *builder) addLocalDirs() {
	source := api.Object{}
	if b.Bool(prefix+"local.dirs.tmpfs", false) {
		source["medium"] = "Memory"
	}
	b.mount("iskra-work", workDir, "emptyDir", source)
	var dirs []string
	for _, mount := range entries(b.container, "volumeMounts") {
		if strings.HasPrefix(text(mount, "name"), localVolumes) {
			dirs = append(dirs, text(mount, "mountPath"))
		}
	}
	if len(dirs) == 0 {
		chosen := cmp.Or(b.String(b.variablesKey()+localDirsVariable, ""), b.variable(localDirsVariable), b.String("spark.local.dir", ""))
		if dirs = conf.SplitList(chosen); len(dirs) == 0 {
			dirs = []string{defaultLocalDir}
		}
		for i, dir := range dirs {
			if slices.ContainsFunc(entries(b.container, "volumeMounts"), func(mount api.Object) bool { return mount["mountPath"] == dir }) {
				continue
			}
			b.mount(localVolumes+strconv.Itoa(i+1), dir, "emptyDir", source)
		}
	}
	b.setVariable(localDirsVariable, strings.Join(dirs, ","))
}

// variable returns the value that the template gives one.
func (b *builder) variable(name string) string {
	for _, variable := range entries(b.container, "env") {
		if variable["name"] == name {
			return text(variable, "value")
		}
	}
	return ""
}

func (b *builder) variablesKey() string {
	if b.role == driverRole {
		return prefix + "driverEnv."
	}
	return "spark.executorEnv."
}

// addSecrets mounts the user's Secrets and ConfigMaps, and sets variables from them.
func (b *builder) addSecrets() error {
	for name, path := range b.family(b.role + ".secrets.") {
		b.mount(lastPart(name+"-volume"), path, "secret", api.Object{"secretName": name})
	}
	for variable, value := range b.family(b.role + ".secretKeyRef.") {
		name, key, ok := strings.Cut(value, ":")
		if !ok {
			return fmt.Errorf("%s%s.secretKeyRef.%s is not of the form SECRET:KEY", prefix, b.role, variable)
		}
		put(b.container, "env", api.Object{"name": variable, "valueFrom": api.Object{"secretKeyRef": api.Object{"name": name, "key": key}}})
	}
	if name := b.String(prefix+"hadoop.configMapName", ""); name != "" {
		b.mount("hadoop-properties", "/opt/hadoop/conf", "configMap", api.Object{"name": name})
		b.setVariable("HADOOP_CONF_DIR", "/opt/hadoop/conf")
	}
	if name := b.String(prefix+"kerberos.krb5.configMapName", ""); name != "" {
		b.mount("krb5-file", "/etc/krb5.conf", "configMap", api.Object{"name": name})["subPath"] = "krb5.conf"
	}
	if name := b.String(prefix+"kerberos.tokenSecret.name", ""); name != "" {
		key := b.String(prefix+"kerberos.tokenSecret.itemKey", "")
		if key == "" {
			return fmt.Errorf("%skerberos.tokenSecret.itemKey is not set", prefix)
		}
		b.mount("hadoop-secret", "/mnt/secrets/hadoop-credentials", "secret", api.Object{"secretName": name})
		b.setVariable("HADOOP_TOKEN_FILE_LOCATION", "/mnt/secrets/hadoop-credentials/"+key)
	}
	return nil
}
