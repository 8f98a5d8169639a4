package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// lock opens the pid file beside a config, and takes its lock if it can. A server holds that
// lock for as long as it lives, so the id of one that has died is never signalled.
func lock(path string) (file *os.File, running bool, err error) {
	if file, err = os.OpenFile(path+".pid", os.O_RDWR|os.O_CREATE, 0o644); err != nil {
		return nil, false, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return file, true, nil
	}
	return file, false, err
}

func status(path string) error {
	_, running, err := lock(path)
	if err == nil && !running {
		return errors.New("it is not running")
	}
	return err
}

func start(path string) error {
	file, running, err := lock(path)
	if err != nil || running {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output, err := os.OpenFile(path+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	server := exec.Command(self, "serve", path)
	server.Stderr, server.ExtraFiles, server.SysProcAttr = output, []*os.File{file}, &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return err
	}
	return os.WriteFile(file.Name(), fmt.Appendln(nil, server.Process.Pid), 0o644)
}

// stop returns once the server has gone.
func stop(path string) error {
	file, running, err := lock(path)
	if err != nil || !running {
		return err
	}
	var pid int
	if _, err := fmt.Fscan(file, &pid); err != nil {
		return fmt.Errorf("cannot read %s: %w", file.Name(), err)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
}
