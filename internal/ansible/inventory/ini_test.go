package inventory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

const plainINI = `; three kinds of login
[all]
master ansible_connection=local  ip=10.0.0.1
node[08:09] ansible_user=ubuntu ansible_become_pass='a b#c' # sudo
db:2222 ansible_host=10.0.0.4 ansible_ssh_pass=123456 ansible_become=no

[kube-node]
node[08:09]

[k8s-cluster:children]
kube-node

[k8s-cluster:vars]
ansible_port = 23

[all:vars]
ansible_user=root
ansible_port=24
`

func logins(t testing.TB, files map[string]string) installer.Inventory {
	dir := t.TempDir()
	rig.Write(t, dir, files)
	file, err := inventory.Read(filepath.Join(dir, "hosts.ini"))
	rig.Must(t, err)
	return file.Logins()
}

func TestLoginsInEveryForm(t *testing.T) {
	want := []string{
		"master [] local=true root:@master:24 sudo=",
		"node08 [k8s-cluster kube-node] local=false ubuntu:a b#c@node08:23 sudo=a b#c",
		"node09 [k8s-cluster kube-node] local=false ubuntu:a b#c@node09:23 sudo=a b#c",
		"db [] local=false root:123456@10.0.0.4:2222 sudo= become=false",
	}
	for form, text := range rig.Forms(plainINI) {
		read := logins(t, map[string]string{"hosts.ini": text})
		var got []string
		for _, h := range read.Hosts {
			line := fmt.Sprintf("%s %v local=%t %s:%s@%s:%d sudo=%s", h.Name, h.Groups, h.Local, h.User, string(h.Password), h.Address, h.Port, string(h.SudoPassword))
			if h.Become != nil {
				line += fmt.Sprint(" become=", *h.Become)
			}
			got = append(got, line)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", form, read.NeedsAnsible, diff)
		}
	}
}

func TestWhatNeedsAnsible(t *testing.T) {
	for _, c := range []struct{ name, text, beside, want string }{
		{name: "group_vars", text: "a", beside: "group_vars/all.yml", want: "group_vars"},
		{name: "host_vars", text: "a", beside: "host_vars/a", want: "host_vars"},
		{name: "a template", text: "a\nb ansible_ssh_pass='{{ s3cr3t }}'", want: "line 2"},
		{name: "a template for a group", text: "a\n[all:vars]\nansible_host={% s3cr3t %}", want: "line 3"},
		{name: "ssh options", text: "a ansible_ssh_common_args='-J s3cr3t'", want: "ansible_ssh_common_args"},
		{name: "another connection", text: "a ansible_connection=docker", want: "ansible_connection"},
		{name: "su", text: "a ansible_become_method=su", want: "ansible_become_method"},
		{name: "two names for one setting", text: "a ansible_user=b ansible_ssh_user=c", want: "ansible_user"},
		{name: "a password that is octal to Python 2", text: "a ansible_ssh_pass=0123", want: "ansible_ssh_pass"},
		{name: "a password with a space", text: "a ansible_ssh_pass=my s3cr3t", want: "line 1"},
		{name: "an open quote", text: "a ansible_ssh_pass='s3cr3t", want: "line 1"},
		{name: "a variable among the hosts", text: "[all]\nansible_ssh_pass=s3cr3t", want: "line 2"},
		{name: "a bad port", text: "a ansible_port=s3cr3t", want: "port"},
		{name: "an undeclared child", text: "a\n[b:children]\nc", want: "line 3"},
		{name: "a loop", text: "[a:children]\nb\n[b:children]\na", want: "line 4"},
		{name: "a huge range", text: "a[1:999999999][1:999999999]", want: "line 1"},
		{name: "YAML under another name", text: "all:\n  hosts:\n    a:", want: "line 1"},
	} {
		files := map[string]string{"hosts.ini": c.text}
		if c.beside != "" {
			files[c.beside] = "a: b\n"
		}
		read := logins(t, files)
		if cause := fmt.Sprint(read.NeedsAnsible); read.Hosts != nil || !strings.Contains(cause, c.want) || strings.Contains(cause, "s3cr3t") {
			t.Errorf("%s: got %d hosts and %q, want %q", c.name, len(read.Hosts), cause, c.want)
		}
	}
}

func FuzzLogins(f *testing.F) {
	for _, text := range []string{plainINI, "a pass='x #y' # \xb1\n", rig.Forms(plainINI)["utf-16"]} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "hosts")
		rig.Must(t, os.WriteFile(path, data, 0o600))
		file, _ := inventory.Read(path)
		if !utf8.ValidString(file.Text) {
			t.Errorf("the clean copy is not UTF-8: %q", file.Text)
		}
		for _, host := range file.Logins().Hosts {
			if host.Name == "" || host.Address == "" {
				t.Errorf("a host without a name or an address: %+v", host)
			}
		}
	})
}
