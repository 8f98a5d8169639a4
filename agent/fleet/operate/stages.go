package operate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Amount is a number of nodes, or a percentage of them. It is a flag's value.
type Amount struct {
	n       float64
	percent bool
}

// Type implements pflag.Value.
func (Amount) Type() string { return "amount" }

func (a Amount) String() string {
	if a.percent {
		return strconv.FormatFloat(a.n, 'f', -1, 64) + "%"
	}
	return strconv.Itoa(int(a.n))
}

// Set implements pflag.Value.
func (a *Amount) Set(text string) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Trim(digits, "0123456789.") != "" || percent && n > 100 || !percent && (n != math.Trunc(n) || n > math.MaxInt32) {
		return errors.New("must be a whole number of nodes, or a percentage up to 100%")
	}
	*a = Amount{n, percent}
	return nil
}

// of returns the amount among a total, before it is rounded.
func (a Amount) of(total int) float64 {
	if a.percent { // 7% of 100 must not come to a hair over 7
		return math.Round(a.n*float64(total)*1e4) / 1e6
	}
	return a.n
}

// Stages says how many nodes have moved by the end of each stage. It is a flag's value.
type Stages []Amount

// Type implements pflag.Value.
func (Stages) Type() string { return "stages" }

func (s Stages) String() string {
	words := make([]string, len(s))
	for i, a := range s {
		words[i] = a.String()
	}
	return strings.Join(words, ",")
}

// Set implements pflag.Value.
func (s *Stages) Set(text string) error {
	var list Stages
	most := map[bool]float64{}
	for word := range strings.SplitSeq(text, ",") {
		var a Amount
		if a.Set(word) != nil || a.n <= most[a.percent] {
			return errors.New("must be rising numbers or percentages of nodes, each of which counts the earlier stages too, such as 1,10%,50%,100%")
		}
		list, most[a.percent] = append(list, a), a.n
	}
	*s = list
	return nil
}

// sizes returns how many nodes each stage adds. A percentage is rounded up, and a stage
// that would add none is dropped.
func (s Stages) sizes(total int) (sizes []int, err error) {
	moved := 0
	for _, a := range s {
		if upTo := min(int(math.Ceil(a.of(total))), total); upTo > moved {
			sizes, moved = append(sizes, upTo-moved), upTo
		}
	}
	if moved < total {
		return nil, fmt.Errorf("--stages %v reaches only %d of %d nodes; end it with 100%%, and select nodes to move fewer", s, moved, total)
	}
	return sizes, nil
}

// inStableOrder sorts nodes by a hash of their names. So each rollout has the same canaries,
// a new node displaces no others, and a stage mixes roles that names would keep together.
func inStableOrder(nodes []string) {
	rank := make(map[string][sha256.Size]byte, len(nodes))
	for _, name := range nodes {
		rank[name] = sha256.Sum256([]byte(name))
	}
	slices.SortFunc(nodes, func(a, b string) int {
		x, y := rank[a], rank[b]
		return slices.Compare(x[:], y[:])
	})
}
