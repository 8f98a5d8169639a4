//go:build system && linux

package safety

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"simmer/test/testhost"
)

// TestKill sends the real binary SIGKILL at seeded moments of a run.
func TestKill(t *testing.T) {
	t.Parallel()
	binary, s := testhost.Binary(t), newScene(t)
	s.binary = binary
	s.compile(t, deployment)
	span := time.Hour
	for range 3 {
		s.reset(t, before)
		began := time.Now()
		must(t, s.command(binary).Run())
		span = min(span, time.Since(began))
	}
	random, killed := rand.New(rand.NewPCG(3, 0)), 0
	for i := 0; killed < size(25, 1000); i++ {
		s.reset(t, before)
		cmd := s.command(binary)
		must(t, cmd.Start())
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		must(t, cmd.Process.Kill())
		if cmd.Wait() != nil { // or else it had finished
			killed++
		}
		s.recovers(t, fmt.Sprintf("kill %d", i))
	}
}
