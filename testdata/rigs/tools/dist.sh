debian git make qemu-user-static man-db groff-base zsh bash-completion bsdutils
