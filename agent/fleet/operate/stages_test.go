package operate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestStages(t *testing.T) {
	for _, c := range []struct {
		text  string
		nodes int
		want  string
	}{
		{"1,10%,50%,100%", 50, "[1 4 20 25]"},
		{"1,10%,50%,100%", 3, "[1 1 1]"},
		{"1,10%,50%,100%", 1, "[1]"},
		{"7%, 100%", 100, "[7 93]"},
		{"0.1%,100%", 10, "[1 9]"},
		{"5,1%,100%", 20, "[5 15]"},
		{"1,5,500", 50, "[1 4 45]"},
		{"1,50%", 4, "reaches only 2 of 4"},
		{"", 4, "must be rising"},
		{"0,100%", 4, "must be rising"},
		{"2,2", 4, "must be rising"},
		{"1,101%", 4, "must be rising"},
		{"1.5", 4, "must be rising"},
		{"-1", 4, "must be rising"},
		{"NaN%", 4, "must be rising"},
		{"1e9999", 4, "must be rising"},
	} {
		var s Stages
		var sizes []int
		err := s.Set(c.text)
		if err == nil {
			sizes, err = s.sizes(c.nodes)
		}
		if got := fmt.Sprint(sizes, err); !strings.Contains(got, c.want) {
			t.Errorf("%q of %d: got %s, want %s", c.text, c.nodes, got, c.want)
		}
	}
}

func TestTheOrderIsStable(t *testing.T) {
	nodes := []string{"web1", "web2", "web3", "web4"}
	inStableOrder(nodes)
	if want := []string{"web2", "web1", "web3", "web4"}; !slices.Equal(nodes, want) {
		t.Errorf("got %v, want %v", nodes, want)
	}
}
