package parallel

import "testing"

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		calls := make([]int, n)
		Each(n, func(i int) { calls[i]++ })
		for i, got := range calls {
			if got != 1 {
				t.Errorf("index %d of %d got %d calls, want 1", i, n, got)
			}
		}
	}
}
