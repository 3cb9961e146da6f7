debian genisoimage xorriso libarchive-tools rpm createrepo-c dnf dpkg-dev apt-utils python3 util-linux
