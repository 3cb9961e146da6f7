package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

const (
	// A loop device can be taken by someone else, and a new mount be looked at by udev, for a moment.
	busyTries = 20
	busyPause = 25 * time.Millisecond
)

func readOnlyISO() plan.MountState {
	return plan.MountState{Type: "iso9660", Options: []string{"ro", "nosuid", "nodev", "relatime"}}
}

// mountImage mounts a file through a loop device that frees itself when it is unmounted, or if we die first.
func mountImage(target, image string, how plan.MountState) error {
	flags, data := mountArguments(how)
	access := os.O_RDWR
	if flags&unix.MS_RDONLY != 0 {
		access = os.O_RDONLY
	}
	file, err := os.OpenFile(image, access, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var device *os.File
	err = whileBusy(func() (err error) {
		device, err = attach(file, access)
		return err
	})
	if err != nil {
		return words.Errorf("no loop device is available (%w); `gapready fix --extract` copies the files instead", err)
	}
	defer device.Close()
	err = unix.Mount(device.Name(), target, how.Type, flags, data)
	switch {
	case errors.Is(err, unix.ENODEV):
		return words.Errorf("this kernel has no %s filesystem; `gapready fix --extract` copies the files instead", how.Type)
	case errors.Is(err, fs.ErrPermission):
		return words.Errorf("mounting is not allowed here (%w); `gapready fix --extract` copies the files instead", err)
	case errors.Is(err, unix.EINVAL):
		return words.Errorf("the kernel does not recognise it as an %s filesystem (dmesg may say why)", how.Type)
	default:
		return err
	}
}

// mountArguments turns the options that the mount table shows into those that mount(2) takes.
func mountArguments(how plan.MountState) (flags uintptr, data string) {
	known := map[string]uintptr{
		"ro": unix.MS_RDONLY, "nosuid": unix.MS_NOSUID, "nodev": unix.MS_NODEV, "noexec": unix.MS_NOEXEC,
		"noatime": unix.MS_NOATIME, "nodiratime": unix.MS_NODIRATIME, "relatime": unix.MS_RELATIME,
		"sync": unix.MS_SYNCHRONOUS, "dirsync": unix.MS_DIRSYNC, "lazytime": unix.MS_LAZYTIME, "nosymfollow": unix.MS_NOSYMFOLLOW,
		"rw": 0, "seclabel": 0,
	}
	// iso9660 shows these under other names than it reads, and shows in octal what it reads as decimal.
	respelled := map[string]string{"blocksize": "block=", "fmode": "mode=0", "dmode": "dmode=0"}
	var own []string
	for _, option := range how.Options {
		flags |= known[option]
	}
	if flags&(unix.MS_RELATIME|unix.MS_NOATIME) == 0 {
		flags |= unix.MS_STRICTATIME
	}
	for _, option := range how.FSOptions {
		name, value, _ := strings.Cut(option, "=")
		if flag, isFlag := known[option]; isFlag {
			flags |= flag
		} else if start := respelled[name]; start != "" && how.Type == "iso9660" {
			own = append(own, start+value)
		} else {
			own = append(own, option)
		}
	}
	return flags, strings.Join(own, ",")
}

func attach(image *os.File, access int) (*os.File, error) {
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer control.Close()
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, err
	}
	device, err := os.OpenFile(fmt.Sprintf("/dev/loop%d", number), access, 0)
	if err != nil {
		return nil, err
	}
	config := unix.LoopConfig{Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	copy(config.Info.File_name[:len(config.Info.File_name)-1], image.Name())
	err = unix.IoctlLoopConfigure(int(device.Fd()), &config)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTTY) {
		err = configureInTwoSteps(int(device.Fd()), &config)
	}
	if err != nil {
		device.Close()
		return nil, err
	}
	return device, nil
}

// configureInTwoSteps serves kernels before 5.8, which have no LOOP_CONFIGURE.
func configureInTwoSteps(device int, config *unix.LoopConfig) error {
	if err := unix.IoctlSetInt(device, unix.LOOP_SET_FD, int(config.Fd)); err != nil {
		return err
	}
	err := whileBusy(func() error { return unix.IoctlLoopSetStatus64(device, &config.Info) })
	if err != nil {
		return errors.Join(err, unix.IoctlSetInt(device, unix.LOOP_CLR_FD, 0))
	}
	return nil
}

// unmount is never lazy: that would report success while the image is still in use.
func unmount(target string) error {
	err := whileBusy(func() error { return unix.Unmount(target, unix.UMOUNT_NOFOLLOW) })
	if !errors.Is(err, unix.EBUSY) {
		return err
	}
	if holders := holdersOf(target); holders != "" {
		return busy(holders)
	}
	return words.Errorf("it is busy, held by another mount, or a process that cannot be seen from here")
}

func busy(holders string) error { return words.Errorf("it is busy, held by %s", holders) }

func whileBusy(try func() error) error {
	err := try()
	for range busyTries {
		if !errors.Is(err, unix.EBUSY) && !errors.Is(err, unix.EAGAIN) {
			break
		}
		time.Sleep(busyPause)
		err = try()
	}
	return err
}
