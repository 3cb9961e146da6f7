#!/bin/sh
# Stands in for ssh under --accept-new-hosts. ssh adds a new key to the first file of its list, which is ours.
# The user's own files follow, so that a changed key is still refused.
own=$(ssh -G "$@" 2>/dev/null </dev/null | sed -n 's/^userknownhostsfile //p')
exec ssh -o StrictHostKeyChecking=accept-new -o "UserKnownHostsFile=$GAPREADY_NEW_HOSTS $own" "$@"
