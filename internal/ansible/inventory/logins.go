package inventory

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// settingOf maps each connection variable that the built-in SSH understands to the setting that it gives.
var settingOf = map[string]string{
	"ansible_connection": "connection",
	"ansible_host":       "host", "ansible_ssh_host": "host",
	"ansible_port": "port", "ansible_ssh_port": "port",
	"ansible_user": "user", "ansible_ssh_user": "user",
	"ansible_password": "password", "ansible_ssh_pass": "password", "ansible_ssh_password": "password",
	"ansible_private_key_file": "key", "ansible_ssh_private_key_file": "key",
	"ansible_become":        "become",
	"ansible_become_method": "become_method",
	"ansible_become_user":   "become_user",
	"ansible_become_pass":   "become_pass", "ansible_become_password": "become_pass", "ansible_sudo_pass": "become_pass",
}

// withoutEffect are Ansible's variables that do not change where or as whom it logs in.
var withoutEffect = []string{
	"ansible_python_interpreter", "ansible_pipelining", "ansible_ssh_pipelining", "ansible_host_key_checking", "ansible_ssh_host_key_checking",
}

// Logins returns the hosts of a plain INI inventory and the way to log in to each, or else why that takes Ansible.
func (f File) Logins() installer.Inventory {
	parsed, err := f.plainINI()
	if err != nil {
		return installer.Inventory{NeedsAnsible: err}
	}
	logins := installer.Inventory{Groups: parsed.Groups, Notes: f.Notes()}
	for _, host := range parsed.Hosts {
		login, err := host.login()
		if err != nil {
			return installer.Inventory{NeedsAnsible: words.Errorf("host %s: %w", host.Name, err)}
		}
		logins.Hosts = append(logins.Hosts, login)
	}
	return logins
}

// plainINI parses the file, unless Ansible would read more than its text.
func (f File) plainINI() (*INI, error) {
	if f.Program || IsYAML(f.Path) {
		return nil, words.Errorf("it is not in the INI format")
	}
	for _, name := range []string{"group_vars", "host_vars"} {
		if _, err := os.Stat(filepath.Join(filepath.Dir(f.Path), name)); err == nil {
			return nil, words.Errorf("the folder %s beside it may change the logins", name)
		}
	}
	return ParseINI(f.Text)
}

// settings returns the host's connection variables, under the names in settingOf.
func (h INIHost) settings() (map[string]string, error) {
	settings := map[string]string{}
	for _, variable := range slices.Sorted(maps.Keys(h.Variables)) {
		if !strings.HasPrefix(variable, "ansible_") || slices.Contains(withoutEffect, variable) {
			continue
		}
		setting, known := settingOf[variable]
		value, certain := Value(h.Variables[variable])
		earlier, isSet := settings[setting]
		switch {
		case !known:
			return nil, words.Errorf("the built-in SSH does not support %s", variable)
		case !certain:
			return nil, words.Errorf("Ansible may read %s as a number or a list; to keep it as text, write it as \"'VALUE'\"", variable)
		case isSet && earlier != value:
			return nil, words.Errorf("%s is also set under another name, to another value", variable)
		}
		settings[setting] = value
	}
	return settings, nil
}

func (h INIHost) login() (installer.Host, error) {
	settings, err := h.settings()
	if err != nil {
		return installer.Host{}, err
	}
	for _, choice := range []struct {
		setting   string
		supported []string
	}{
		{"connection", []string{"ssh", "smart", "local"}},
		{"become_method", []string{"sudo"}},
		{"become_user", []string{"root"}},
		{"become", []string{"true", "yes", "on", "1", "false", "no", "off", "0"}},
	} {
		if value, isSet := settings[choice.setting]; isSet && !slices.Contains(choice.supported, strings.ToLower(value)) {
			return installer.Host{}, words.Errorf("the built-in SSH does not support this value of %s", "ansible_"+choice.setting)
		}
	}
	port, err := strconv.ParseUint(cmp.Or(settings["port"], "22"), 10, 16)
	if err != nil {
		return installer.Host{}, words.Errorf("the port is not a port number")
	}
	login := installer.Host{
		Name: h.Name, Groups: h.Groups, Local: settings["connection"] == "local",
		Address: cmp.Or(settings["host"], h.Name), Port: int(port), User: cmp.Or(settings["user"], currentUser()),
		// sudo asks for the user's own password, so KubeSphere 2's installer logs in with it too.
		Password: secret.Text(cmp.Or(settings["password"], settings["become_pass"])),
		KeyFile:  settings["key"], DefaultKeys: []string{"id_rsa", "id_ecdsa", "id_ed25519"},
		SudoPassword: secret.Text(settings["become_pass"]),
	}
	if become, isSet := settings["become"]; isSet {
		login.Become = new(slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(become)))
	}
	return login, nil
}

// currentUser is whom ssh logs in as by default.
func currentUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}
