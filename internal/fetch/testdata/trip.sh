# The trip that a report prints, and the plain one of its JSON, in a throwaway guest. loop-rpm.sh or loop-deb.sh of package pack comes first, and then
# trip-rpm.sh or trip-deb.sh, which defines:
#   connect URL      make this the connected machine: URL is its mirror, and it has the packages in had/ installed
#   disconnect       make it the node again
#   forget NAME...   take packages off the node

rm -f $(type -ap ansible ansible-playbook) # it plays no part here, and is slow to probe

# The node has version 2, and the ISO version 1. The mirror has dropped 2 for 3. Nobody has loop-deep, three levels down.
mkdir -p bundle/Repos vendor updates mirror had mnt connected
build vendor loop-lib 1
build vendor loop-tool 1 loop-lib
build vendor loop-top 1 loop-middle
build updates loop-lib 2
build updates loop-sibling 2 loop-lib
build mirror loop-lib 3
build mirror loop-sibling 3 loop-lib
build mirror loop-tool 3 loop-lib
build mirror loop-middle 1 loop-low
build mirror loop-low 1 loop-deep
build mirror loop-deep 1
build mirror loop-unwanted 3
cp mirror/loop-deep* mirror/loop-lib* had
index vendor
index mirror
image=bundle/Repos/packages.iso
genisoimage -quiet -r -o $image vendor
preinstall updates
busybox httpd -p 127.0.0.1:8080 -h mirror # the guest has a network of its own

cat >profile.yaml <<END
schema: 1
name: trip
title: An installer
images: {folder: Repos, rules: [{path: packages.iso}]}
sources: replaced
packages: {required: {all: [loop-tool, loop-top]}}
END
gapready check bundle --profile profile.yaml "${node[@]}" -o report.json >report.txt && exit 1
cat report.txt
report=$PWD/report.txt # some commands are pasted in another folder
paste() { grep -E "^ +$1" "$report" | head -n 1; }

installs() {
  mount -o loop,ro $image mnt
  install loop-tool loop-top
  umount mnt
  echo "= $1:" $(installed | sort)
}

field() { jq -r "first($1 // empty)" "${report%.txt}.json"; }
eval "$(paste 'gapready facts .* -o site.json')"
cp site.json connected
(cd connected && eval "$(paste 'gapready fetch ') --from http://127.0.0.1:8080 --allow-unauthenticated")
mv connected/extra.iso .
eval "$(paste 'gapready fix .* --iso ')"
installs fetch

gapready undo
forget $(installed | cut -d = -f 1)
preinstall updates

connect http://127.0.0.1:8080
(cd connected && eval "$(field '.nodes[].packages.download')")
disconnect
mkdir bundle/carried-packages
mv connected/*/ bundle/carried-packages
eval "$(field '.findings[] | select(.id == "packages").next')"
installs plain
