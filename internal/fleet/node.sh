# Runs on a node, with the binary on standard input and its length in $size. $arguments and $gapready_own (quoted shell words)
# and $profile (a manifest) are in octal. It prints between marks what gapready printed, or a code for why it could not run.
# The binary's file loses its name before the first byte arrives, so nothing stays however this ends.
# The lines are joined into one, for login shells such as csh: each must end as if the next followed on.
# shellcheck shell=sh disable=SC2154,SC2046,SC2059
fail() { cat >/dev/null; echo; echo "gapready-failed $1"; echo "$2"; echo gapready-end; exit 0; };
[ "$needs_root" = false ] || [ "$(id -u)" -eq 0 ] || fail root;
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
[ -n "$file" ] || fail folder "$places";
exec 3>"$file" 4<"$file" 5>&1;
rm -f "$file";
complaint=$(cat 2>&1 >&3) || fail copy "$dir: $complaint";
exec 3>&-;
[ "$(wc -c <&4)" -eq "$size" ] || fail incomplete;
eval "set -- $(printf "$arguments $gapready_own")";
echo;
echo gapready-begin;
complaint=$(printf "$profile" | /proc/self/fd/4 "$@" 2>&1 >&5);
status=$?;
echo;
echo "gapready-status $status";
printf '%s\n' "$complaint";
echo gapready-end
