//go:build system && linux

package testhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	bootLimit  = 20 * time.Minute
	probeLimit = 10 * time.Second
)

// emulationArgs make emulation faster. QEMU keeps translated code by its address,
// so with random addresses every new process has its libraries translated again.
const emulationArgs = "norandmaps mitigations=off "

// dropGenerators takes out those for disks, consoles and updates that the machine
// lacks, since each reload of systemd would run them all.
const dropGenerators = `cd /usr/lib/systemd/system-generators
rm -f systemd-cryptsetup-* systemd-getty-* systemd-gpt-auto-* systemd-hibernate-* systemd-integritysetup-* \
	systemd-rc-local-* systemd-run-* systemd-system-update-* systemd-veritysetup-*`

// The unit is not a oneshot, so booting finishes while the script runs.
const unit = `[Unit]
Description=The test's script
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Environment=HOME=/root PATH=` + searchPath + `
ExecStart=/testhost/run
`

// runScript gives stdout, stderr and the exit status a serial port each, apart
// from the console. They stay open throughout, which keeps their settings.
const runScript = `#!/bin/sh
exec 3>/dev/ttyS1 4>/dev/ttyS2 5>/dev/ttyS3
for port in 3 4 5; do stty raw -echo <&$port; done
sh -e /testhost/script >&3 2>&4 3>&- 4>&- 5>&-
echo $? >&5
# Setting a port waits for its output to drain.
for port in 3 4 5; do stty raw <&$port; done
`

// Boot is Root.Boot on a fresh root that holds files, as by WriteFiles.
func Boot(t testing.TB, files map[string]string, script string) Result {
	t.Helper()
	r := NewRoot(t)
	r.WriteFiles(files)
	return r.Boot(script)
}

// Boot starts a virtual machine from a copy of the root, runs script under "sh -e"
// once systemd is up, and powers off. Booting is slow: test much in one script.
func (r *Root) Boot(script string) Result {
	r.t.Helper()
	return r.start(script)()
}

// start is Boot as far as starting QEMU. It returns the rest.
func (r *Root) start(script string) (wait func() Result) {
	t := r.t
	t.Helper()
	need(t, "qemu-system-x86_64", "mkfs.ext4")
	r.WriteFiles(map[string]string{"/etc/systemd/system/testhost.service": unit, "/testhost/run": runScript, "/testhost/script": script})
	r.Must(dropGenerators)
	dir := t.TempDir()
	output(t, r.mounted(t.Context(), `mkfs.ext4 -q -d merged "$1" 2G`, filepath.Join(dir, "disk.img")))

	accel := "tcg"
	if r.kvmWorks() {
		accel = "kvm"
	}
	limit := bootLimit
	if r.reboots {
		limit += rebootLimit
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	qemu := r.qemu(ctx, accel, "root=/dev/vda rw quiet systemd.wants=testhost.service systemd.mask=serial-getty@ttyS0.service",
		"-initrd", r.bootFile("initrd.img-*"), "-drive", "file=disk.img,format=raw,if=virtio,cache=unsafe",
		"-serial", "file:console", "-serial", "file:stdout", "-serial", "file:stderr", "-serial", "file:status")
	qemu.Dir = dir
	if r.reboots {
		qemu.Args = append(qemu.Args, "-action", "reboot=reset")
	}
	var said strings.Builder
	qemu.Stdout, qemu.Stderr = &said, &said
	check(t, qemu.Start())
	return func() Result {
		t.Helper()
		return ended(t, dir, errors.Join(qemu.Wait(), ctx.Err()), &said)
	}
}

// ended reads what a virtual machine wrote to its serial ports, which are files in dir.
func ended(t testing.TB, dir string, qemuErr error, said fmt.Stringer) Result {
	t.Helper()
	port := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // absent if QEMU did not start
		return string(data)
	}
	status, err := strconv.Atoi(strings.TrimSpace(port("status")))
	if err != nil {
		t.Fatalf("the virtual machine stopped before its script ended (QEMU: %v)\n%sconsole:\n%s\nstdout:\n%s\nstderr:\n%s",
			qemuErr, said, port("console"), port("stdout"), port("stderr"))
	}
	return Result{port("stdout"), port("stderr"), status}
}

func (r *Root) qemu(ctx context.Context, accel, kernelArgs string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "qemu-system-x86_64", append([]string{
		"-accel", accel, "-m", "1024", "-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot",
		"-kernel", r.bootFile("vmlinuz-*"), "-append", "console=ttyS0 panic=-1 " + emulationArgs + kernelArgs,
	}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// kvmWorks boots a kernel with no disk as far as its panic. Inside another
// hypervisor, /dev/kvm may open and yet fail to run a guest, or crawl.
func (r *Root) kvmWorks() bool {
	ctx, cancel := context.WithTimeout(r.t.Context(), probeLimit)
	defer cancel()
	console, err := r.qemu(ctx, "kvm", "quiet", "-serial", "stdio").Output()
	return err == nil && strings.Contains(string(console), "Unable to mount root fs")
}

func (r *Root) bootFile(pattern string) string {
	r.t.Helper()
	found, err := filepath.Glob(filepath.Join(r.base, "boot", pattern))
	if err != nil || len(found) == 0 {
		r.t.Fatalf("the base root %s has no /boot/%s", r.base, pattern)
	}
	return found[0]
}
