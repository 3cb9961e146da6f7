debian strace util-linux mount
