package system

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// The kernel takes a value in several spellings, and shows it in one.

// sameNumber reports whether a and b are one integer. Base 0 reads them as C does.
func sameNumber(a, b string, base int) bool {
	x, xOK := new(big.Int).SetString(a, base)
	y, yOK := new(big.Int).SetString(b, base)
	return xOK && yOK && x.Cmp(y) == 0
}

// startsWithNumbers reports whether have starts with the numbers of want. To write fewer numbers
// than a parameter has leaves the others alone.
func startsWithNumbers(have, want []string) bool {
	same := func(a, b string) bool { return sameNumber(a, b, 0) }
	return len(want) > 0 && len(want) <= len(have) && slices.EqualFunc(have[:len(want)], want, same)
}

// sameMask compares masks of processors, which are hexadecimal with a comma every 32 bits.
func sameMask(a, b string) bool {
	plain := func(mask string) string {
		digits := ""
		for word := range strings.SplitSeq(strings.TrimPrefix(mask, "0x"), ",") {
			digits += strings.Repeat("0", max(0, 8-len(word))) + word
		}
		return digits
	}
	return sameNumber(plain(a), plain(b), 16)
}

// spans returns a list such as "8081,8080,9000-9010" in order and with its neighbours joined,
// or nil if text is no such list.
func spans(text string) (joined [][2]uint64) {
	var all [][2]uint64
	for item := range strings.SplitSeq(text, ",") {
		from, to, ranged := strings.Cut(item, "-")
		if !ranged {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 0, 32)
		last, lastErr := strconv.ParseUint(to, 0, 32)
		if firstErr != nil || lastErr != nil {
			return nil
		}
		all = append(all, [2]uint64{first, last})
	}
	slices.SortFunc(all, func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) })
	for _, span := range all {
		if last := len(joined) - 1; last >= 0 && span[0] <= joined[last][1]+1 {
			joined[last][1] = max(joined[last][1], span[1])
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

// sameModuleValue compares what /sys/module shows of a parameter with what was given.
func sameModuleValue(have, want string) bool {
	return slices.EqualFunc(strings.Split(have, ","), strings.Split(want, ","), func(have, want string) bool {
		switch have {
		case "Y":
			return slices.Contains([]string{"", "1", "y", "yes", "on", "true"}, strings.ToLower(want))
		case "N":
			return slices.Contains([]string{"0", "n", "no", "off", "false"}, strings.ToLower(want))
		}
		return have == want || sameNumber(have, want, 0)
	})
}
