# The lab's network and machines; sourced by `lab`, inside its namespaces.
# 10.0.0.1 hub.lab, the site's registry      10.0.0.9  operator, which runs gapready and kk
# 10.0.0.2 the mocked internet               10.0.0.1N nodeN
# shellcheck shell=bash disable=SC2154
tmp=$cache/tmp machine_root=$cache/root
declare -A pids
# Root on a quick node shares this machine's kernel, so it loses the rights that would change it.
confined=(setpriv --bounding-set '-sys_time,-sys_module,-sys_boot,-sys_rawio,-mknod,-syslog')

wait_for() { # SECONDS COMMAND...
  local end=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    [ $SECONDS -lt $end ] || die "waited in vain for: ${*:2}"
    sleep 0.2
  done
}

start_network() {
  mkdir -p "$tmp"
  mount -t tmpfs -o size=100g,mode=755 lab "$tmp" # the size is what the nodes take for their disk
  mkdir "$tmp"/{data,shared}
  ip link set lo up
  ip link add br0 address 02:00:00:00:00:01 type bridge
  ip address add 10.0.0.1/24 dev br0
  ip link set br0 up
}

start_internet() {
  ip address add 10.0.0.2/24 dev br0 2>/dev/null || return 0 # it runs already
  TMPDIR=$tmp python3 "$rig/internet.py" serve 10.0.0.2 2>"$logs/internet.log" &
  wait_for 60 curl -s http://10.0.0.2/v2/
}

online() { # MACHINE: connect it to the mocked internet
  start_internet
  on "$1" 'echo nameserver 10.0.0.2 >/etc/resolv.conf'
  trust "$1" "$cache/keys/internet.crt"
}

offline() { on "$1" 'echo nameserver 10.0.0.1 >/etc/resolv.conf'; } # nothing answers there
trust() { on "$1" 'cat >>/etc/ssl/certs/ca-certificates.crt' <"${2:-$cache/keys/hub.crt}"; }

listen() { # MACHINE PORT: some other program has the port
  on "$1" "/opt/lab/bin/busybox httpd -p $2 -h /mnt"
}

start_registry() { # PROJECTS
  printf '%s\n' 'version: 0.1' "storage: {filesystem: {rootdirectory: $tmp/registry}}" \
    'http: {addr: "127.0.0.1:5000", relativeurls: true}' >"$tmp/registry.yaml"
  "$cache/opt/bin/docker-registry" serve "$tmp/registry.yaml" >"$logs/registry.log" 2>&1 &
  python3 "$rig/hub.py" 10.0.0.1 "$1" 2>"$logs/hub.log" &
  wait_for 60 curl -skf -u admin:Lab12345 https://10.0.0.1/v2/
}

# The first process of a quick machine, in namespaces of its own.
boot_machine() { # NAME
  local dir=$tmp/$1 path
  mount -t overlay -o "lowerdir=$machine_root,upperdir=$dir/upper,workdir=$dir/scratch" root "$dir/root"
  cd "$dir/root" || exit
  mkdir -p old opt/lab/{bin,lib,stand-ins,shared} var/lib/containerd
  for path in bin lib; do mount --bind -o ro "$cache/opt/$path" opt/lab/$path; done
  mount --bind "$tmp/shared" opt/lab/shared
  mount --bind "$dir/containerd" var/lib/containerd # an overlay cannot lie on an overlay
  [ "$1" != operator ] || mount --bind "$tmp/data" data
  if [ "$1" = operator ] && [ -L usr/local/bin/ansible ]; then
    mkdir -p ".$cache/ansible" && mount --bind -o ro "$cache/ansible" ".$cache/ansible"
  fi

  install "$rig"/stand-ins/{crictl,kubelet,nerdctl} opt/lab/stand-ins
  install "$rig/stand-ins/mount" usr/local/sbin
  install "$rig"/stand-ins/{systemctl,hostnamectl} usr/bin
  for path in usr/sbin/{modprobe,sysctl,swapon,swapoff} usr/bin/{sync,timedatectl}; do
    ln -sf /usr/bin/true "$path"
  done
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin usr/sbin/policy-rc.d
  path=usr/lib/modules/$(uname -r) # so that the node seems able to mount an ISO
  echo x | install -D /dev/stdin "$path/kernel/fs/isofs/isofs.ko"
  echo kernel/fs/isofs/isofs.ko: >"$path/modules.dep"
  echo alias fs-iso9660 isofs >"$path/modules.alias"
  : >"$path/modules.builtin"

  for path in run dev; do mount -t tmpfs -o mode=755 $path $path; done
  mkdir run/{sshd,lock} dev/{pts,shm}
  cp -a /dev/{null,zero,random,urandom,tty} dev
  for path in loop-control loop0; do cp -a /dev/null dev/$path; done
  mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
  ln -s pts/ptmx /proc/self/fd dev
  ln -s fd/0 dev/stdin && ln -s fd/1 dev/stdout && ln -s fd/2 dev/stderr

  # The kernel's settings are read-only. kk 4 drops the page cache: that goes nowhere.
  echo 1 >/proc/sys/net/ipv4/ip_forward # of this machine's own network namespace
  mount -t proc proc proc
  mount --bind -o ro proc/sys proc/sys
  for path in proc/sys/vm/drop_caches proc/sysrq-trigger; do
    [ ! -e $path ] || mount --bind dev/null $path
  done
  mount -t sysfs -o ro sysfs sys
  for path in $(findmnt -rno TARGET | grep ^/sys/fs/cgroup); do
    mount --bind -o ro "$path" ".$path"
  done

  hostname "$1" && echo "$1" >etc/hostname
  pivot_root . old
  cd / && hash -r && umount -l /old
  "${confined[@]}" /usr/sbin/sshd
  touch /run/booted
  while :; do sleep 1000; done # bash reaps the orphans
}

start_machine() { # NAME ADDRESS
  mkdir -p "$tmp/$1"/{upper,scratch,root,containerd}
  local script
  script=$(declare -p rig cache tmp machine_root confined && declare -f boot_machine)
  env -i PATH=/usr/sbin:/usr/bin unshare --net --mount --uts --ipc --pid --fork --kill-child \
    bash -ec "$script; boot_machine $1" >"$logs/$1.boot" 2>&1 &
  wait_for 60 pgrep -P $!
  pids[$1]=$(pgrep -P $!)
  wait_for 60 test -e "/proc/${pids[$1]}/root/run/booted"
  ip link add "$1" type veth peer name eth0 netns "${pids[$1]}"
  ip link set "$1" master br0 up
  on "$1" "ip link set lo up && ip address add $2/24 dev eth0 && ip link set eth0 up &&
    ip route add default via 10.0.0.1"
  write_hosts "$1"
}

write_hosts() {
  on "$1" "printf '%s\n' '127.0.0.1 localhost' '127.0.1.1 $1' '10.0.0.1 hub.lab' >/etc/hosts"
  offline "$1"
}

start_guest() { # NAME ADDRESS
  mkdir "$tmp/$1"
  ip tuntap add "$1" mode tap
  ip link set "$1" master br0 up
  # setsid, because user-mode Linux signals its whole process group.
  TMPDIR=$tmp setsid "$cache/debian/usr/bin/linux.uml" mem=3G uml_dir="$tmp/$1" hostfs="$tmp/$1" \
    ubd0="$tmp/$1/disk,$cache/guest.img" root=/dev/ubda rw eth0="tuntap,$1" net.ifnames=0 \
    con=null ssl=null con0=null,fd:1 quiet init=/opt/lab/stand-ins/boot-guest \
    NODE="$1" ADDRESS="$2" </dev/null >"$logs/$1.boot" 2>&1 &
}

start_nodes() { # COUNT
  local n start=start_machine
  [ -z "$whole" ] || start=start_guest
  for n in $(seq "$1"); do $start "node$n" "10.0.0.1$n"; done
  [ -n "$whole" ] || return 0
  cp "$cache/keys/id" "$tmp/shared"
  for n in $(seq "$1"); do
    wait_for 600 on "node$n" true </dev/null
    write_hosts "node$n" </dev/null
  done
}

on() { # MACHINE SCRIPT: run it there as root, in /data
  if [ -n "${pids[$1]:-}" ]; then
    nsenter --all --target "${pids[$1]}" "${confined[@]}" env -i HOME=/root USER=root \
      PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin SHELL=/bin/bash LANG=C.UTF-8 \
      bash -c "cd /data; $2"
  else
    on operator "ssh -i /opt/lab/shared/id -o BatchMode=yes -o ConnectTimeout=30 \
      10.0.0.1${1#node} $(printf %q "cd /data; $2")"
  fi
}

save_node_logs() { # COUNT
  local n show='tail -n 100 /var/log/{etcd,containerd,kubelet}.log'
  [ -z "$whole" ] || show='journalctl -n 2000'
  for n in $(seq "$1"); do on "node$n" "$show" </dev/null >"$logs/node$n.log" 2>&1 || true; done
}

# Prints each file of the nodes with its size, time and mode, but for what any login or a running etcd writes.
list_node_files() { # COUNT
  local n
  for n in $(seq "$1"); do
    on "node$n" "find / -xdev \( -path /var/log -o -path /var/lib/sudo -o -path /var/lib/systemd \
      -o -path /var/lib/etcd/member -o -name .sudo_as_admin_successful \) \
      -prune -o -type d -printf 'node$n:%p %m\n' \
      -o -printf 'node$n:%p %s %T@ %m\n'" </dev/null
  done
}
