# The loop of a failed install, in a throwaway guest. loop-rpm.sh or loop-deb.sh comes first and defines:
#   build DIR NAME VERSION [NAME_IT_PINS]   make a package, which may need exactly its own version of another
#   index DIR                               index a folder as a vendor would
#   preinstall DIR, install, installed      put packages on the node; run the installer's command; list the node
#   node                                    gapready's flags for the node

# Ansible plays no part here, and is slow to probe.
rm -f $(type -ap ansible ansible-playbook)

# The node was updated to version 2 after the image was made, and the image also lacks a package.
mkdir -p bundle/Repos vendor updates mirror mnt
build vendor loop-lib 1
build vendor loop-tool 1 loop-lib
build vendor loop-other 1
build updates loop-lib 2
build updates loop-sibling 2 loop-lib
build mirror loop-tool 2 loop-lib
build mirror loop-absent 2
build mirror loop-unwanted 2
index vendor
image=bundle/Repos/packages.iso
genisoimage -quiet -r -o $image vendor
cp $image vendor.iso
preinstall updates

wanted=(loop-tool loop-absent loop-other)
cat >profile.yaml <<EOF
schema: 1
name: loop
title: An installer
images:
  folder: Repos
  rules: [{path: packages.iso}]
sources: replaced
packages:
  required:
    all: [loop-tool, loop-absent, loop-other]
EOF
flags=(bundle --profile profile.yaml "${node[@]}")

mount -o loop,ro $image mnt
install loop-absent && exit 1
install loop-tool && exit 1
install loop-other # so the image itself is sound
umount mnt

gapready check "${flags[@]}" -o report.json >report.txt && exit 1
cat report.txt
field() { python3 -c "import json; report = json.load(open('report.json')); print($1)"; }
missing=$(field "*sorted(p['name'] for p in report['nodes'][0]['packages']['missing'])")
next=$(field "*[f['next'] for f in report['findings'] if f['id'] == 'packages']")
echo "= missing: $missing"

# The operator carries those packages to the folder that the JSON report names, and runs its command.
carried=${next%% && *}
carried=${carried##* }
mkdir -p "$carried"
for name in $missing; do cp mirror/"$name"[-_]2* "$carried"; done
echo "${next/ && /$'\n'}" >pasted
echo "= pasted:" $(awk '{print $2}' pasted)
bash -e pasted
gapready check "${flags[@]}" -o report.json
echo "= verdict: $(field "report['verdict']")"

mount -o loop,ro $image mnt
install "${wanted[@]}"
umount mnt
echo "= installed:" $(installed | sort)

test -L $image
gapready undo
test ! -L $image
cmp $image vendor.iso
echo "= the vendor's ISO is back"
