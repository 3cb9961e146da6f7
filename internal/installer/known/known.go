// Package known is the one list of installers. Nothing else outside their own folders names one.
package known

import (
	"context"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/declared"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey3"
	"github.com/gapready/gapready/internal/installer/kubekey4"
	"github.com/gapready/gapready/internal/installer/kubesphere"
	"github.com/gapready/gapready/internal/installer/kubespray"
)

// installers has each installer under the name of its profile. Any other profile is taken as it is declared.
var installers = map[string]func(context.Context, installer.Request) (installer.Installer, error){
	"kubekey-3":    kubekey3.Open,
	"kubekey-4":    kubekey4.Open,
	"kubesphere-2": kubesphere.Open,
	"kubespray":    kubespray.Open,
}

// Open reads the installer's program and config. It fails on a file that the user named, or that cannot be told from another.
func Open(ctx context.Context, request installer.Request) (installer.Installer, error) {
	open := installers[request.Profile.Name]
	if open == nil {
		open = declared.Open
	}
	return stall.While(ctx, request.Top, func() (installer.Installer, error) { return open(ctx, request) })
}

// Recognise returns the name of the profile that the request's release or config is for, or "".
// It is for a bundle whose programs and folders do not tell.
func Recognise(ctx context.Context, request installer.Request) string {
	return kubekey.Recognise(ctx, request)
}

// BecomesRoot reports whether an installer runs Ansible with --become, whatever the inventory says.
func BecomesRoot(profile string) bool { return profile == "kubesphere-2" || profile == "kubespray" }

// JumpHost returns the name of the inventory's host through which an installer reaches the nodes, or "".
func JumpHost(profile string) string {
	if profile == "kubespray" {
		return kubespray.JumpHost
	}
	return ""
}
