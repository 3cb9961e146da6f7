# Runs on a node. It reads commands from standard input, one a line, so that no password shows among the node's processes:
#   hello                       print the time and the arch
#   load SIZE                   take the binary, which follows the line
#   run ROOT ARGUMENTS INPUT    run it; ARGUMENTS (quoted shell words) and INPUT are escaped for printf's %b
#   keep                        hold the binary for as long as the SSH connection lasts, for a later "reuse"
#   reuse PID FILE              take the binary from the process that "keep" started
# The binary's file loses its name before the first byte arrives, so nothing stays however this ends.
# The lines are joined into one, for login shells such as csh: each must end as if the next followed on.
# shellcheck shell=sh disable=SC2046
fail() { echo; echo "gapready-failed $1"; echo "$2"; echo gapready-end; cat >/dev/null; exit 0; };
hello() { echo "$(date +%s.%N) $(uname -sm)"; echo gapready-end; };
load() {
  size=$1;
  places="${TMPDIR:-/tmp} /var/tmp $HOME /dev/shm /run";
  for dir in $places; do
    set -- $(df -Pk "$dir" 2>/dev/null | tail -n 1);
    [ "$4" -le $((size / 1024)) ] 2>/dev/null && continue;
    file=$(mktemp "$dir/.gapready.XXXXXX" 2>/dev/null) || continue;
    # An empty file runs, except on a noexec mount.
    chmod 700 "$file" && "$file" </dev/null 2>/dev/null && break;
    rm -f "$file";
    file=;
  done;
  [ -n "$file" ] || fail folder "$places";
  exec 3>"$file" 4<"$file";
  rm -f "$file";
  file=;
  complaint=$(dd bs=64k count="$size" iflag=count_bytes,fullblock status=none 2>&1 >&3) || fail copy "$dir: $complaint";
  exec 3>&-;
  [ "$(wc -c <&4)" -eq "$size" ] || fail incomplete;
};
run() {
  [ "$1" = false ] || [ "$(id -u)" -eq 0 ] || fail root;
  input=$3;
  eval "set -- $(printf %b "$2")";
  echo;
  echo gapready-begin;
  complaint=$(printf %b "$input" | /proc/self/fd/4 "$@" 2>&1 >&5);
  status=$?;
  echo;
  echo "gapready-status $status";
  printf '%s\n' "$complaint";
  echo gapready-end;
};
keep() {
  sshd=$$;
  until grep -qs ^sshd "/proc/$sshd/comm"; do
    sshd=$(sed 's/.*) . //; s/ .*//' "/proc/$sshd/stat" 2>/dev/null) || return 0;
  done;
  trap '' HUP;
  { for _ in $(seq 900); do [ -d "/proc/$sshd" ] && sleep 1; done; } </dev/null >/dev/null 2>&1 5>&- &
  echo "gapready-kept $! $(readlink /proc/self/fd/4)";
};
# Another user's process may have got that PID since, so the file must be our own.
reuse() {
  [ "$(readlink "/proc/$1/fd/4")" = "$(printf %b "$2")" ] || fail gone;
  exec 4<"/proc/$1/fd/4";
  # shellcheck disable=SC3067
  [ -O /proc/self/fd/4 ] || fail gone;
};
file=;
trap 'rm -f "$file"' EXIT;
trap 'exit 1' HUP INT TERM PIPE;
exec 5>&1;
while read -r verb first second third; do
  case $verb in hello|load|run|keep|reuse) "$verb" "$first" "$second" "$third";; *) exit 1;; esac;
done
