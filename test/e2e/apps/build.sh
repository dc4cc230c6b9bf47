#!/usr/bin/env bash
# build.sh DIR makes the root file system of lab/debian:1. It holds the programs of
# this folder and little else: a pod mounts its node's /usr, for Debian's runtimes and servers.
set -euo pipefail
root=$1 here=$(dirname "$(readlink -f "$0")")
jdk=$(readlink -f /usr/lib/jvm/default-java)
postgresql=$(printf '%s\n' /usr/lib/postgresql/* | sort -V | tail -1)

mkdir -p "$root"/{app,etc/alternatives,opt,tmp,usr,var/lib/postgresql,var/lib/nginx,var/log/nginx}
chmod 755 "$root"
chmod 1777 "$root"/{tmp,var/lib/nginx,var/log/nginx}
for link in bin sbin lib lib64; do ln -s "usr/$link" "$root/$link"; done
printf '%s\n' root:x:0:0::/:/bin/sh shop:x:1000:1000::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
printf '%s\n' root:x:0: shop:x:1000: nogroup:x:65534: >"$root/etc/group"

cp "$here"/*.{py,js} "$root/app"
"$jdk/bin/javac" -J-XX:TieredStopAtLevel=1 -d "$root/app" "$here"/*.java
ln -s "$jdk/bin/java" "$root/etc/alternatives/java"
cp -a /etc/java-*-openjdk "$root/etc"

# The kernel tells an executable's architecture by this field, and 183 is arm64.
cp "$(command -v busybox)" "$root/app/arm64-server"
printf '\267' | dd of="$root/app/arm64-server" bs=1 seek=18 conv=notrunc status=none

# initdb refuses root, and nobody else may enter the caller's folders.
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT
echo current-password >"$data/password"
chown -R 65534:65534 "$data"
(cd "$data" && setpriv --reuid 65534 --regid 65534 --clear-groups "$postgresql/bin/initdb" --pgdata data --no-sync \
  --no-locale --wal-segsize 1 --username shop --pwfile password --auth scram-sha-256 >/dev/null)
echo 'host all all all scram-sha-256' >>"$data/data/pg_hba.conf"
mv "$data/data" "$root/var/lib/postgresql/data"
ln -s "$postgresql" "$root/opt/postgresql"
