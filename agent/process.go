package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Main runs an agent as this whole process, until a signal stops it. configure reads the settings,
// at the start and again on SIGHUP. If the binary is replaced, Main executes the new one, with
// the given environment.
func Main(configure func() (Config, error), environment []string) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer signal.Stop(signals)
	binary, _ := Binary() // without it, no replacement is noticed
	manager := FindManager()
	c, err := configure()
	if err != nil {
		return err
	}
	a, err := New(c)
	if err != nil {
		return err
	}
	hard, endHard := context.WithCancelCause(context.Background())
	soft, endSoft := context.WithCancelCause(hard)
	defer endHard(nil)
	defer endSoft(nil)
	go func() {
		cause := errors.New("the agent is stopping")
		for hard.Err() == nil {
			switch s := <-signals; {
			case s == syscall.SIGPIPE:
			case s == syscall.SIGHUP && soft.Err() == nil:
				manager.Reloading()
				a.Reload(configure)
				manager.Ready()
			case soft.Err() == nil:
				a.log().Info("stopping after the step at hand, if any; another signal kills its command")
				endSoft(cause)
			case s != syscall.SIGHUP:
				endHard(cause)
			}
		}
	}()
	if err := a.Run(soft, hard, manager); !errors.Is(err, ErrReplaced) {
		return err
	}
	if soft.Err() != nil {
		return nil
	}
	// An installer's reload may come before the new binary is listening for it.
	signal.Ignore(syscall.SIGHUP)
	return fmt.Errorf("cannot start %s: %w", binary, syscall.Exec(binary, os.Args, environment))
}
