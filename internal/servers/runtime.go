package servers

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/net/http/httpproxy"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images"
)

// endpointsOf returns where a running runtime asks for the images whose names start with host, in its order.
// planned is what the installer would have configured. Parts of it reach a running runtime too.
func endpointsOf(runtime facts.Runtime, host string, planned endpoint) (endpoints []endpoint, err error) {
	switch {
	case runtime.Unread != "":
		return nil, errors.New(runtime.Unread)
	case runtime.Name == "docker":
		endpoints = dockerEndpoints(runtime, host, planned)
	default:
		endpoints, err = containerdEndpoints(runtime, host)
	}
	for i, at := range endpoints {
		if at.host == planned.host {
			endpoints[i].access.Address = planned.access.Address
		}
	}
	return endpoints, err
}

// endpointAt reads a mirror's URL. Its path, less the /v2 at its start, is the prefix.
func endpointAt(address string) endpoint {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return endpoint{}
	}
	prefix := strings.TrimPrefix(strings.Trim(parsed.Path, "/")+"/", "v2/")
	return endpoint{host: parsed.Host, prefix: strings.Trim(prefix, "/"), access: installer.Access{PlainHTTP: parsed.Scheme == "http"}}
}

func dockerEndpoints(runtime facts.Runtime, host string, planned endpoint) (endpoints []endpoint) {
	for _, address := range slices.Concat(runtime.Mirrors[host], []string{host}) {
		at := endpointAt(address)
		if slices.Contains(runtime.Insecure, at.host) {
			at.access.EitherScheme, at.access.SkipVerify = true, true
		}
		at.access.InsecureRanges, at.access.StoredLogin = runtime.Insecure, planned.access.StoredLogin
		for _, folder := range runtime.CertFolders {
			at.access.CertFolders = append(at.access.CertFolders, filepath.Join(folder, at.host))
		}
		// Docker needs no restart for a login or a certificate.
		if at.host == planned.host {
			at.access.User, at.access.Password, at.certificates = planned.access.User, planned.access.Password, planned.certificates
		}
		endpoints = append(endpoints, at)
	}
	return endpoints
}

func containerdEndpoints(runtime facts.Runtime, host string) (endpoints []endpoint, err error) {
	if folder := hostFolder(runtime.CertFolders, host); folder != "" {
		endpoints, err = readHostsFile(folder, host)
	} else {
		mirrors, isListed := runtime.Mirrors[host]
		if !isListed {
			mirrors = runtime.Mirrors["*"]
		}
		for _, address := range mirrors {
			endpoints = append(endpoints, endpointAt(address))
		}
		// containerd adds the host itself, over HTTPS, only if no mirror has that name.
		if !slices.ContainsFunc(endpoints, func(at endpoint) bool { return at.host == host }) {
			endpoints = append(endpoints, endpointAt(host))
		}
	}
	for i, at := range endpoints {
		own, access := runtime.Registries[at.host], &endpoints[i].access
		access.User, access.Password, access.SkipVerify = own.User, own.Password, access.SkipVerify || own.SkipVerify
		access.CertFile, access.KeyFile = cmp.Or(access.CertFile, own.CertFile), cmp.Or(access.KeyFile, own.KeyFile)
		if own.CAFile != "" {
			access.CAFiles = append(access.CAFiles, own.CAFile)
		}
	}
	return endpoints, err
}

// hostFolder returns containerd's folder for a host, or "" if there is none.
func hostFolder(configPaths []string, host string) string {
	names := []string{host, "_default"}
	if colon := strings.LastIndex(host, ":"); colon > 0 {
		names = slices.Insert(names, 0, host[:colon]+"_"+host[colon+1:]+"_")
	}
	for _, configPath := range configPaths {
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(configPath, name)); err == nil && info.IsDir() {
				return filepath.Join(configPath, name)
			}
		}
	}
	return ""
}

// hostSettings are those of one host in a hosts.toml. CA and Client may each be a text or a list.
type hostSettings struct {
	Capabilities []string
	CA, Client   any
	SkipVerify   bool `toml:"skip_verify"`
}

// readHostsFile returns the mirrors in a folder's hosts.toml, and then its server. Without that file, the folder has Docker's layout.
func readHostsFile(folder, host string) (endpoints []endpoint, err error) {
	name := filepath.Join(folder, "hosts.toml")
	text, err := textfile.ReadRaw(rootfs.Live, name, textfile.MaxConfigSize)
	if errors.Is(err, fs.ErrNotExist) {
		return []endpoint{{host: host, access: installer.Access{CertFolders: []string{folder}}}}, nil
	}
	if err != nil {
		return nil, &images.FileError{Path: name, Err: words.Cause(err)}
	}
	var file struct {
		hostSettings
		Server string
		Host   map[string]hostSettings
	}
	parsed, err := toml.Decode(string(text), &file)
	if err != nil {
		return nil, words.Errorf("%s is not valid TOML", name)
	}
	for _, key := range parsed.Keys() {
		if len(key) != 2 || key[0] != "host" {
			continue
		}
		if mirror := file.Host[key[1]]; len(mirror.Capabilities) == 0 || slices.Contains(mirror.Capabilities, "resolve") {
			endpoints = append(endpoints, mirror.endpoint(key[1], folder))
		}
	}
	return append(endpoints, file.endpoint(cmp.Or(file.Server, host), folder)), nil
}

func (s hostSettings) endpoint(address, folder string) endpoint {
	at := endpointAt(address)
	at.access.SkipVerify, at.access.CAFiles = s.SkipVerify, pathsIn(s.CA, folder)
	// One file may hold both the certificate and the key.
	if client := pathsIn(s.Client, folder); len(client) > 0 {
		at.access.CertFile, at.access.KeyFile = client[0], client[min(1, len(client)-1)]
	}
	return at
}

func pathsIn(value any, folder string) (paths []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(item, folder)...)
		}
	case string:
		if filepath.IsAbs(value) {
			return []string{value}
		}
		if value != "" {
			return []string{filepath.Join(folder, value)}
		}
	}
	return paths
}

// isProxied reports whether a runtime with these proxy variables asks a host through the proxy.
func isProxied(proxy *facts.Proxy, host string) bool {
	if proxy == nil {
		return false
	}
	through, _ := (&httpproxy.Config{HTTPSProxy: "proxy", NoProxy: proxy.NoProxy}).ProxyFunc()(&url.URL{Scheme: "https", Host: host})
	return through != nil
}
