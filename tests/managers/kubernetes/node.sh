# Runs containerd and a kubelet until stdin closes. It is started in a network namespace, with a folder that holds
# their configuration. Nothing outside that folder is changed: they get their own cgroups, process ids and mounts, in
# which the machine's files and kernel settings are read-only.
set -eu
dir=$1

# Each line is a hierarchy of version 1: its controllers, and the caller's group in it.
hierarchies=$(sed -n 's/^[1-9][0-9]*:\([^:]*\):\(.*\)/\1 \2/p' /proc/self/cgroup)

outside() {
	grep -qw memory <<<"$hierarchies" || { echo "the node needs cgroups of version 1" >&2; exit 1; }
	groups=()
	trap 'find "${groups[@]}" -depth -type d -delete' EXIT
	while read -r controllers own; do
		group=/sys/fs/cgroup/${controllers#name=}$own/$(basename "$dir")
		mkdir "$group"
		groups+=("$group")
		if [ "$controllers" = cpuset ]; then
			for file in cpuset.cpus cpuset.mems; do cat "$group/../$file" >"$group/$file"; done
		fi
	done <<<"$hierarchies"
	(
		for group in "${groups[@]}"; do echo $BASHPID >"$group/cgroup.procs"; done
		exec unshare --cgroup --ipc --pid --fork --kill-child --mount-proc bash "$0" "$dir" inside
	)
}

inside() {
	mount --bind "$dir" "$dir"
	mount -o remount,bind,ro /
	mount -o remount,bind,ro /sys
	mount -t tmpfs tmpfs /run
	for folder in lib log; do
		mkdir "$dir/$folder"
		mount --bind "$dir/$folder" /var/$folder
	done

	mount -t tmpfs tmpfs /sys/fs/cgroup
	while read -r controllers _; do
		mkdir "/sys/fs/cgroup/${controllers#name=}"
		mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
	done <<<"$hierarchies"

	# The kubelet insists on these settings, so it is shown files that have them.
	mount --bind /proc/sys /proc/sys
	mount --bind /proc/sys/net /proc/sys/net
	mount -o remount,bind,ro /proc/sys
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		file=/run/$(basename "${setting%=*}")
		echo "${setting#*=}" >"$file"
		mount --bind "$file" "/proc/sys/${setting%=*}"
	done
	mount --make-rshared /

	export TMPDIR=/run
	containerd --config "$dir/containerd.toml" &
	until [ -S /run/containerd/containerd.sock ]; do
		kill -0 $!
		sleep 0.1
	done
	ctr --namespace k8s.io images import "$dir/images.tar" >&2
	kubelet --config "$dir/kubelet.yaml" --kubeconfig "$dir/kubeconfig" --node-ip "$NODE_IP" &
	read -r _ || true
}

"${2:-outside}"
