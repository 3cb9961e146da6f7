debian gnupg jq kmod
