# See trip.sh.
connect() {
  mkdir -p elsewhere/lists/partial
  for file in had/*; do dpkg-deb -f "$file" && printf 'Status: install ok installed\n\n'; done >elsewhere/status
  echo "deb [trusted=yes] $1 ./" >elsewhere/list
  rm -f /etc/apt/apt.conf.d/*
  printf 'Dir::State::status "%s/status"; Dir::State::lists "%s/lists"; Dir::Etc::SourceList "%s/list";\n' "$PWD/elsewhere"{,,} >/etc/apt/apt.conf.d/connected
  apt-get update
}
disconnect() { rm /etc/apt/apt.conf.d/connected; }
forget() { dpkg -P "$@"; }
