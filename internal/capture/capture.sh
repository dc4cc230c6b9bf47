#!/bin/sh
# Prints the state of this node's processes, mounts and cgroups, for
# `kubectl podcause -f FILE`. Run it as root on the node, or in a privileged
# hostPID pod. It changes nothing and opens no path inside a volume.
#
# Each line of output is a tag and its data. Text that a workload controls
# always follows a tag, so it cannot pass for another line.
# shellcheck disable=SC2016,SC2086 # Dollars belong to awk, and lists of PIDs are meant to split.

# step SECONDS FUNCTION gives up on a function that hangs. A process in state D
# outlives SIGKILL and keeps its pipe open, so sed stops at a mark, not at EOF.
# The mark is doubled because busybox's sed reads a line ahead.
step() {
	(
		sleep "$1" &
		timer=$!
		{ "$2"; kill -9 $timer; } &
		if wait $timer; then reap $!; printf '\nlate %s\n' "$2"; fi
		printf '\n.\n.\n'
	) | sed -n '/^\.$/q; /./p'
}

# reap PID kills a step and its descendants.
reap() {
	set -- "$1" "$(grep -l "^PPid:.$1\$" [0-9]*/status)"
	kill -9 "$1"
	for child in $2; do reap "${child%/*}"; done
}

# scan FILE PATTERN DIR... prints DIR/FILE:LINE. awk does not open these itself,
# since mawk dies when a process exits in the middle of a read.
scan() {
	file=$1 pattern=$2
	shift 2
	[ $# = 0 ] || printf "%s/$file\n" "$@" | xargs grep -aHE "$pattern" /dev/null
}

# at PATH sets $path to a path of the node. An absolute link would lead into the pod.
at() {
	path=$host rest=${1#/}/
	while [ -n "$rest" ]; do
		path=$path/${rest%%/*} rest=${rest#*/}
		if [ -L "$path" ]; then
			link=$(readlink "$path")
			case $link in /*) path=$host$link ;; esac
		fi
	done
}

processes() {
	scan status '^(Name|State|PPid|NSpid|Threads|S..(Pnd|Blk|Ign|Cgt)):' $pids | awk '
		{ pid = $0 + 0; sub(/^[^:]*:/, "") }
		/^Name:/ { name = substr($0, 7); line = ""; next }
		/^State:/ { $0 = $1 " " $2 }
		{ sub(/:[ \t]*/, "="); gsub(/[ \t]+/, ","); line = line " " $0 }
		/^SigCgt/ { print "process " pid line " Name=" name }'
}

details() {
	scan cgroup "$controller" $pids | sed 's|^\([0-9]*\)/cgroup:[^:]*:[^:]*:|cgroup \1 |'
	scan attr/current . $pids | tr -d '\000' | sed -n '/:unconfined$/d; /:kernel$/d; s|^\([0-9]*\)/attr/current:|label \1 |p'
	scan stat '\) [^)]*$' $pids | awk '{ pid = $0 + 0; sub(/.*\) /, "") } NF > 20 { print "started", pid, $20 }'
}

threads() {
	set -- [0-9]*/task/[0-9]*
	waits='request_wait_answer|fuse_(simple|get_req|wait|lock)|rpc_wait|nfs4?_wait|wait_for_response|ceph_mdsc_wait|p9_client_rpc'
	stuck=$({ scan status '^State:.[DTt]' "$@"; scan wchan "$waits" "$@"; } | sed 's|/[a-z]*:.*||' | sort -u)
	{ scan status ^State: $stuck; scan wchan . $stuck; } | awk -F '[/: \t]+' '
		$4 == "status" { print "thread", $1, $3, $6 }
		$4 == "wchan" { print "wchan", $1, $3, $5 }'
}

stacks() {
	# shellcheck disable=SC2046
	scan stack . $(printf '%s\n' "$blocked" | awk '$1 == "thread" && $4 !~ /[Tt]/ && n++ < 500 { print $2 "/task/" $3 }') |
		awk '{ split($1, at, "/"); sub(/\+.*/, "", $2) } depth[at[3]]++ < 16 { print "frame", at[1], at[3], $2 }'
}

# Some builds of grep end a line at each NUL, and others keep it.
commands() {
	scan cmdline '^' $calm | tr '\001\000' '?\001' | awk "$masking"'
		function flush(   n, i, words, word, flag, out) {
			if (!sub(/\001$/, "", text) && !index(text, "\001")) gsub(/\n/, "\001", text)
			n = split(text, words, "\001")
			for (i = 1; i <= n && length(out) < 2000; i++) {
				word = substr(hide(words[i], 1), 1, 2000); flag = words[i - 1]
				if (flag ~ /^-[A-Za-z0-9_.-]+$/ && secret(flag) && word !~ /^--/) word = "REDACTED"
				if (flag ~ /^(-u|--user)$/) sub(/:.*/, ":REDACTED", word)
				if (words[1] ~ /(mysql|mariadb)[a-z]*$/ && word ~ /^-p./) word = "-pREDACTED"
				if (words[1] ~ /redis-cli$/ && flag == "-a" || words[1] ~ /(sshpass|mongo[a-z]*)$/ && flag == "-p") word = "REDACTED"
				gsub(/\\/, "&134", word); gsub(/ /, "\\040", word); gsub(/\t/, "\\011", word); gsub(/\n/, "\\012", word)
				out = out " " (word == "" ? "\\000" : word)
			}
			if (n) print "command " pid out
		}
		{ next_pid = $0 + 0; line = substr($0, index($0, ":") + 1, 8000) }
		next_pid != pid { flush(); pid = next_pid; text = line; next }
		length(text) < 8000 { text = text "\n" line }
		END { flush() }'
}

# links OPTIONS SUFFIX prints "PID NAME TARGET". With -l, and with neither -L, -F
# nor colour, ls reads a link and leaves its target alone. Busybox always acts as with -q.
links() {
	quiet=q
	ls -dq . >/dev/null || quiet=
	for suffix in $2; do printf "%s/$suffix\n" $pids; done | xargs ls "$1$quiet" /dev/null | awk '
		/^[0-9]+\/fd:$/ { dir = ($0 + 0) "/" }
		/^l/ && (i = index($0, " -> ")) && substr($0, i + 4, 4) ~ /^(\/|mnt:)/ {
			name = substr($0, 1, i - 1); sub(/.* /, "", name); name = dir name; sub(/\//, " ", name)
			print name, substr($0, i + 4)
		}'
}

# All of the kubelet's mounts, and those of other namespaces that show a volume.
# The options are left out: they are long, and can hold credentials.
mounts() {
	spaces=$(links -lnd ns/mnt | awk '{ gsub(/[^0-9]/, "", $3); print "namespace", $1, $3 }')
	printf '%s\n' "$spaces"
	others=$(printf '%s\n' "$spaces" | awk -v kubelet="$kubelet" '
		!($3 in first) { first[$3] = $2 } $2 == kubelet { own = $3 }
		END { for (space in first) if (space != own) print first[space] }')
	scan mountinfo . "$kubelet" $others | awk -v kubelet="$kubelet" "$volumes"'
		{ pid = $1 + 0; sub(/^[^:]*:/, ""); sub(/ [^ ]*$/, "") }
		matters() || pid == kubelet { print "mount", pid, $0 }'
}

# holding passes on the "file PID USE MOUNT PATH" lines that lie on a mount that matters.
holding() {
	{ printf '%s\n' "$tables"; cat; } | awk -v kubelet="$kubelet" "$volumes"'
		$1 == "namespace" { space[$2] = $3 }
		$1 == "mount" { pid = $2; sub(/^mount [0-9]+ /, ""); if (matters()) { ids[$1] = 1; gsub(/\\040/, " ", $5); points[space[pid], $5] = 1 } next }
		$1 == "fuse-device" { print }
		$1 == "file" && !seen[$0]++ {
			path = substr($0, index($0, "/")); keep = path ~ volume || path ~ /^\/dev\/(fuse|loop[0-9]+)$/ || $4 in ids
			if (!keep && !$4) keep = under(points, space[$2], path)
			if (keep && held[$2, $4]++ < 50) print
		}'
}

files() {
	open=$(links -ln fd | awk '$3 ~ /^\/dev\/(fuse|loop[0-9]+)$/ || $3 !~ /^(\/(dev|proc|sys)\/|\/memfd:|mnt:)/')
	{
		links -lnd 'cwd root' | sed 's/^\([0-9]* [a-z]*\) /file \1 0 /'
		{
			printf '%s\n' "$open" | awk 'NF { print $1 "/fdinfo/" $2 }' | xargs grep -HE '^(mnt_id|fuse_connection):' /dev/null
			printf '%s\n' "$open"
		} | awk '
			$1 ~ /:/ { split($1, at, "[/:]"); info[at[1], at[3], at[4]] = $2; next }
			($1, $2, "fuse_connection") in info { print "fuse-device", $1, info[$1, $2, "fuse_connection"]; next }
			NF { print "file", $1, "descriptor", info[$1, $2, "mnt_id"] + 0, substr($0, index($0, "/")) }'
	} | holding
}

mappings() {
	scan maps ' /' $calm | grep -avE ' /(usr/)?(lib|lib64|bin|sbin)/' | sed 's|^\([0-9]*\)/maps:[^/]*|file \1 mapping 0 |' | holding
}

# Inside a cgroup namespace, paths are relative to the reader. Its own folder anchors them.
cgroups() {
	sed -n "/$controller/s/^[^:]*:[^:]*:/own-cgroup /p" "$self/cgroup"
	cd "$host$hierarchy" || { echo 'problem the cgroups could not be read'; return; }
	find . -name cgroup.procs -exec grep -lx "$self" {} + | sed 's/^\./own-folder /'
	find . \( -name freezer.state -o -name freezer.self_freezing -o -name cgroup.freeze -o -name cgroup.events \) \
		-exec grep -HE '^(FROZEN|FREEZING|1|frozen 1)$' {} + | sed 's/^\./frozen /'
}

# Two looks tell a request that is stuck from one that is passing through.
fuse() {
	dir=/sys/fs/fuse/connections
	look='cd "$1" && echo fuse-seen && if grep -qsv "^0" ./*/waiting; then grep -H . ./*/waiting; sleep 0.2 || sleep 1; fi && grep -H . ./*/waiting'
	attach='mount -n -t fusectl none "$1"'
	if grep -q " $dir .* - fusectl " 1/mountinfo; then
		sh -c "$look" sh "$host$dir"
	elif [ ! -d "$host$dir" ]; then
		[ ! -d "$host/sys/fs" ] || echo fuse-seen
	elif unshare -m --propagation private true; then
		unshare -m --propagation private sh -c "$attach && $look" sh $dir
	elif [ -n "$KUBERNETES_SERVICE_HOST" ] && grep -q " /sys [^ ]* - " self/mountinfo && [ "$(readlink self/ns/mnt)" != "$(readlink 1/ns/mnt)" ]; then
		sh -c "$attach && { $look; cd /; umount -n $dir; }" sh $dir
	fi | sed 's|^\./\([0-9]*\)/waiting:|fuse \1 |'
}

# The kubelet keeps a loop device on each raw block volume of a pod.
loops() {
	grep -H /volumeDevices/ "$host"/sys/block/loop*/loop/backing_file /dev/null | sed 's|^[^:]*/\(loop[0-9]*\)/loop/backing_file:|loop /dev/\1 |'
}

names() {
	for kind in pod container; do
		at /var/log/${kind}s
		# shellcheck disable=SC2012 # The names are Kubernetes names.
		ls "$path/" | sed "s/^/$kind /"
	done
	for dir in /usr/bin /usr/sbin /bin /usr/local/bin /opt/bin /home/kubernetes/bin /snap/bin /run/current-system/sw/bin /var/lib/rancher/rke2/bin; do
		at $dir
		for tool in crictl ctr docker k3s k0s microk8s; do
			if [ -L "$path/$tool" ] || [ -x "$path/$tool" ]; then echo "tool $dir/$tool"; fi
		done
	done
}

# Warnings and errors, each with the lines that continue it, and the unmounts that ended well.
warnings() {
	awk '/^[IWEF][0-9][0-9][0-9][0-9] |^time=|^[{]"/ { left = /^[WEF]|^time=.* level=(warn|error|fatal)|^[{].*"err":/ ? 20 : /Un(mount|map)Volume[.A-Za-z]* succeeded/ ? 1 : 0 }
		left-- > 0 { print "log " substr($0, 1, 3000) }' | tail -n 2000 | tail -c 800000 | grep -a '^log '
}
log_file() { at "$1"; [ -f "$path" ] && tail -c 4000000 "$path" | warnings; }
rke2_log() { log_file /var/lib/rancher/rke2/agent/logs/kubelet.log; }
kubelet_log() { log_file /var/log/kubelet.log || log_file /var/log/k3s.log || log_file /var/log/k3s-agent.log; }
journal() {
	set -- journalctl -q --no-pager -o cat -n 10000
	for unit in kubelet k3s k3s-agent rke2-server rke2-agent k0sworker snap.microk8s.daemon-kubelite snap.microk8s.daemon-kubelet; do
		set -- "$@" -u $unit
	done
	if [ -n "$host" ]; then chroot "$host" "$@"; else "$@"; fi | warnings
}

kernel_log() {
	at /var/log/audit/audit.log
	{ dmesg; tail -c 1000000 "$path"; } |
		grep -aE 'nfs: server|NFS: |blocked for more than|apparmor="DENIED".*operation="signal"|avc: +denied +[{][^}]* sig(kill|nal|stop) ' |
		tail -n 200 | sed 's/^/kernel /'
}

collect() {
	printf 'node %s\n' "$node"
	echo "host $(uname -n)"
	echo "time $(date +%s)"
	echo "uptime $(cat uptime)"
	[ "$(id -u)" = 0 ] || echo 'problem the script was not run as root'
	host=/proc/1/root
	[ -d $host/proc ] || { host= && echo "problem the script is not allowed to read other processes"; }
	hierarchy=/sys/fs/cgroup/freezer controller='[:,]freezer[:,]'
	[ ! -f $host/sys/fs/cgroup/cgroup.controllers ] || hierarchy=/sys/fs/cgroup controller='^0::'
	echo "hierarchy $hierarchy"

	all=$(step 5 processes)
	# One with a second PID belongs to a cluster that runs inside a container.
	kubelet=$(printf '%s\n' "$all" | awk '!/NSpid=[0-9]+,/ && / SigCgt=[0-9a-f]+ Name=(kubelet|kubelite|k3s|k3s-server|k3s-agent|microshift)$/ && !/State=Z/ { print $2; exit }')
	echo "kubelet ${kubelet:=1}"
	blocked=$(step 10 threads)
	# Reading the memory of a process waits for a lock that its blocked thread may hold.
	calm=$(printf '%s\n' "$blocked" "$all" | awk '$1 == "thread" && $4 !~ /[Tt]/ { skip[$2] = 1 } $1 == "process" && !($2 in skip) && !/State=[DZ]/ { print $2 }')
	printf '%s\n' "$all" "$blocked"
	for part in details cgroups commands; do step 5 $part; done
	tables=$(step 5 mounts)
	printf '%s\n' "$tables"
	step 10 files
	step 5 mappings
	for part in fuse loops names stacks kernel_log; do step 3 $part; done
	for part in rke2_log journal kubelet_log; do
		step 3 $part | grep -a '^log ' && break
	done
}

# finish holds each kind of line to its share of 4 MB, and counts the lines so that a lost one is noticed.
finish() {
	tr '\000-\010\013-\037\177' '[?*]' | awk -v format="$format" "$masking"'
		BEGIN {
			n = split("process 600 cgroup 500 command 600 mount 900 file 300 log 800", share)
			for (i = 1; i < n; i += 2) limit[share[i]] = share[i + 1] * 1000
			print "\n" format " 1"
		}
		!NF { next }
		$1 == "log" || $1 == "kernel" || $1 == "mount" && /:\/\/.*@/ { $0 = hide($0, 0) }
		{ size = length($0) + 1 }
		(used[$1] += size) > ($1 in limit ? limit[$1] : 150000) || $1 != "log" && (total += size) > 3400000 {
			if (!full[$1]++) { print "full " $1; lines++ }
			next
		}
		{ print; lines++ }
		END { print format " end " lines }'
}

main() (
	exec </dev/null 2>/dev/null
	export LC_ALL=C QUOTING_STYLE=literal PATH="$PATH:/usr/sbin:/usr/bin:/sbin:/bin"
	unset CDPATH GREP_OPTIONS POSIXLY_CORRECT
	node=''
	format=podcause-capture
	cd /proc && read -r self _ <self/stat || exit
	# A shell that this was pasted into is not the script's own, and may be what holds a volume.
	case $- in *i*) shell=$self ;; *) shell=$$ ;; esac
	pids=
	for pid in [0-9]*; do
		[ "$pid" = "$self" ] || [ "$pid" = "$shell" ] || pids="$pids $pid"
	done

	# matters judges a line of mountinfo. The kubelet's come first, and teach it the volumes' devices.
	volumes='
		BEGIN { volume = "/pods/[0-9a-f-]+/volume(s|-subpaths)/|/volumeDevices/" }
		function under(set, key, path) {
			while (path ~ /^\// && !((key, path) in set)) sub(/\/[^\/]*$/, "", path)
			return path ~ /^\// || (key, "/") in set
		}
		function matters() {
			if (pid == kubelet && $5 ~ volume) roots[$3, $4] = 1
			if ($5 ~ volume || $4 ~ volume || / - (fuse|fuseblk|fuse\.[^ ]*|nfs4?|cifs|smb3|ceph|9p|lustre|virtiofs) /) return 1
			return pid != kubelet && under(roots, $3, $4)
		}'
	# hide masks the credentials in a text. In a whole argument, NAME=value runs to the end.
	masking='
		function secret(name) {
			name = tolower(name)
			return name ~ /pass|pwd|token|secret|key|credential|auth$/ && name !~ /(file|path|dir|stdin)$/
		}
		function hide(text, whole,   out, name) {
			if (tolower(text) !~ /pass|pwd|token|secret|key|credential|auth|bearer|@|-u/) return text
			while (match(text, /:\/\/[^ \/:@]*:[^ \/]*@|[A-Za-z0-9_]:[^ \/:]*@(tcp|unix)\(|(^| )(-u|--user)[ =][^ :]+:[^ ]+/)) {
				name = substr(text, RSTART, RLENGTH); out = out substr(text, 1, RSTART - 1); text = substr(text, RSTART + RLENGTH)
				if (name ~ /^:/) sub(/:[^\/]*@$/, ":REDACTED@", name); else if (!sub(/:.*@/, ":REDACTED@", name)) sub(/:.*/, ":REDACTED", name)
				out = out name
			}
			text = out text; out = ""
			while (match(text, /[A-Za-z0-9_.-]+(=|\\?": ?)|(^|[ \t\n])-[A-Za-z0-9_.-]+[ \t\n]+|[Bb]earer |Basic |-[Kk]ey: |-[Tt]oken: /)) {
				name = substr(text, RSTART, RLENGTH); out = out substr(text, 1, RSTART + RLENGTH - 1); text = substr(text, RSTART + RLENGTH)
				if (name ~ /[ \t\n]$/ && text ~ /^--/) { text = substr(out, length(out)) text; out = substr(out, 1, length(out) - 1); continue }
				sub(/[^A-Za-z0-9]+$/, "", name)
				if (!secret(name) && name !~ /^([Bb]earer|Basic)$/) continue
				if (whole && out !~ /[ \t\n]/) return out "REDACTED"
				if (match(text, /^("[^"]*"?|\\"[^"]*"?|\047[^\047]*\047?|[^ \t\n"\047]+)/)) { out = out "REDACTED"; text = substr(text, RLENGTH + 1) }
			}
			return out text
		}'
	collect | finish
)

main
