#!/bin/sh
# Stands in for ssh, so that it also knows the host keys that gapready has accepted.
# ssh adds a new key to the first file of its list. A changed key is refused, whichever file has the old one.
users=$(ssh -G "$@" 2>/dev/null </dev/null | sed -n 's/^userknownhostsfile //p')
if [ "$GAPREADY_ACCEPT_NEW" = true ]; then
  exec ssh -o StrictHostKeyChecking=accept-new -o "UserKnownHostsFile=\"$GAPREADY_HOST_KEYS\" $users" "$@"
fi
exec ssh -o "UserKnownHostsFile=$users \"$GAPREADY_HOST_KEYS\"" "$@"
