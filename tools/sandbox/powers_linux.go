package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dropPowers leaves the commands that this thread starts only what managing files, accounts and their own processes takes.
func dropPowers(sharesNetwork bool) error {
	kept := []uintptr{
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID,
		unix.CAP_SETPCAP, unix.CAP_SETFCAP, unix.CAP_LINUX_IMMUTABLE, unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_SYS_CHROOT,
		unix.CAP_AUDIT_WRITE,
	}
	if sharesNetwork {
		if err := scopeSockets(); err != nil {
			return err
		}
	} else {
		kept = append(kept, unix.CAP_NET_ADMIN)
	}
	for power := uintptr(0); ; power++ {
		if slices.Contains(kept, power) {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, power, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // the kernel has no more
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot give up root's powers: %w", err)
		}
	}
}

// scopeSockets keeps the machine's abstract sockets, which belong to its network, out of reach. Linux can since 6.12.
func scopeSockets() error {
	rules := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno != 0 {
		return nil
	}
	defer func() { _ = unix.Close(int(fd)) }()
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("cannot shut the machine's sockets out: %w", errno)
	}
	return nil
}

// AsRoot returns a command that runs this program again, as the root of a new user namespace.
// That has other accounts too if the user has subordinate ids, and util-linux can map them.
func AsRoot(args, env []string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	mapped := []string{"--map-auto", "--map-root-user"}
	cmd := exec.Command("unshare", slices.Concat(mapped, []string{self}, args)...)
	if exec.Command("unshare", append(mapped, "true")...).Run() != nil {
		cmd = exec.Command(self, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
	}
	cmd.Env = env
	return cmd, nil
}

// inUserNamespace reports whether root is so only in a namespace, where it does not own the machine's files.
func inUserNamespace() bool {
	var first, outside, count uint64
	table, _ := os.ReadFile("/proc/self/uid_map") // without one there are no namespaces
	_, err := fmt.Sscan(string(table), &first, &outside, &count)
	return err == nil && outside != 0
}
