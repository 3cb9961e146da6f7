# Runs on a node, with the binary on standard input, its length in $size and a manifest in $profile. It prints the facts between two marks.
# The binary's file loses its name before the first byte arrives, so nothing stays however this ends.
# The lines are joined into one, for login shells such as csh: each must end as if the next followed on.
# shellcheck shell=sh disable=SC2154,SC2046,SC2059
fail() { cat >/dev/null; echo "$1" >&2; exit 1; };
file=;
trap 'rm -f "$file"' EXIT;
trap 'exit 1' HUP INT TERM PIPE;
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
[ -n "$file" ] || fail "no folder is writable, has room and lets programs run; tried $places";
exec 3>"$file" 4<"$file" 5>&1;
rm -f "$file";
cat >&3 || fail "cannot copy gapready to $dir";
exec 3>&-;
[ "$(wc -c <&4)" -eq "$size" ] || fail "gapready arrived incomplete";
echo;
echo gapready-facts-begin;
complaint=$(printf "$profile" | /proc/self/fd/4 facts --profile /proc/self/fd/0 2>&1 >&5);
status=$?;
# 3 comes with facts that say what could not be read.
[ $status -eq 0 ] || [ $status -eq 3 ] || fail "gapready facts ended with status $status: $complaint";
echo;
echo gapready-facts-end
