package jinja

import (
	"crypto/sha512"
	"math/big"
	"math/bits"
	"slices"

	"go.starlark.net/starlark"
)

func randomFilters() []declaration {
	return []declaration{
		{"random(start=none, step=none, seed=none)",
			"Picks an item, or a number below the value. It needs a `seed`, and picks what Ansible does for that seed.",
			"{{ 60 | random(seed='web1') }}", pickRandom},
		{"shuffle(seed=none)", "Reorders the items. It needs a `seed`, and gives the order that Ansible does for that seed.",
			"{{ [1, 2, 3] | shuffle(seed='web1') }}", func(c *call) val {
				t, items := seeded(c, c.args[0]), slices.Clone(c.items(c.subject))
				for i := len(items) - 1; i > 0; i-- {
					j := t.below(i + 1)
					items[i], items[j] = items[j], items[i]
				}
				return starlark.NewList(items)
			}},
	}
}

func pickRandom(c *call) val {
	t := seeded(c, c.args[2])
	if !isA[starlark.Int](c.subject) {
		items := c.items(c.subject)
		if len(items) == 0 {
			panic(badValue("There is nothing to pick from."))
		}
		return items[t.below(len(items))]
	}
	start, step := starlark.MakeInt(0), starlark.MakeInt(1)
	if c.flag(0) {
		start = c.whole(c.args[0])
	}
	if c.flag(1) {
		step = c.whole(c.args[1])
	}
	count, err := starlark.AsInt32(starlark.MakeInt(0).Sub(start.Sub(c.whole(c.subject)).Div(step)))
	if err != nil || count < 1 {
		panic(badValue("The range must hold at least one number, and fewer than 2**31."))
	}
	return start.Add(step.Mul(starlark.MakeInt(t.below(count))))
}

const twisterSize = 624

// A twister is Python's random.Random, the Mersenne Twister MT19937.
type twister struct {
	state [twisterSize]uint32
	next  int
}

func seeded(c *call, seed val) *twister {
	if seed == starlark.None || seed == starlark.String("") {
		panic(badCall("Without a seed, the text would differ on every run.").
			WithHint("Give one, such as seed=node.name. For a secret, use generated(...) in the recipe."))
	}
	c.charge(twisterSize)
	if n, ok := seed.(starlark.Int); ok {
		return newTwister(n.BigInt())
	}
	text := []byte(c.text(seed))
	sum := sha512.Sum512(text)
	return newTwister(new(big.Int).SetBytes(append(text, sum[:]...)))
}

func newTwister(seed *big.Int) *twister {
	key := make([]uint32, max((seed.BitLen()+31)/32, 1))
	for i, b := range seed.FillBytes(make([]byte, 4*len(key))) {
		word := &key[len(key)-1-i/4]
		*word = *word<<8 | uint32(b)
	}
	t := &twister{}
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < twisterSize; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	mix := func(factor, addend uint32) {
		s[i] = (s[i] ^ spread(i)*factor) + addend
		i++
		if i == twisterSize {
			s[0], i = s[twisterSize-1], 1
		}
	}
	for k := range max(twisterSize, len(key)) {
		mix(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range twisterSize - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) word() uint32 {
	s, i := &t.state, t.next
	t.next = (i + 1) % twisterSize
	y := s[i]&(1<<31) | s[t.next]&(1<<31-1)
	y = s[(i+397)%twisterSize] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// below returns a number from 0 up to but not including n, which is less than 2**31.
func (t *twister) below(n int) int {
	for {
		if picked := t.word() >> (32 - bits.Len(uint(n))); picked < uint32(n) {
			return int(picked)
		}
	}
}
