# The lab has no AppArmor, so this fault never ran. Its recordings are copies of the
# lab's disk.txt and disk.node.txt, cut down to their two pods and edited:
#
#   - writer sleeps with no signal pending, and both pods have containerd's profile;
#   - a FailedKillPod event and a kubelet line carry the error that is quoted in
#     https://github.com/opencontainers/runc/issues/4281
#   - the kernel logs the denial that is quoted in
#     https://github.com/containerd/containerd/issues/10542
#
# Only excerpts of those reports were read. The text around the quoted words follows
# the formats of the kubelet and of AppArmor.
#
# want: apparmor/writer signal-denied stage=kill confidence=likely force=unsafe culprit=node/node5
# node: apparmor/writer signal-denied confidence=confirmed force=unsafe names=cri-containerd.apparmor.d
# silent: apparmor/writer sigterm-ignored
# silent: apparmor/writer runtime-hung
#
# It has the same profile, and nobody has tried to stop it.
# silent: apparmor/idle signal-denied
