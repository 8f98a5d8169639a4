package cache

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"reflect"

	"simmer/internal/value"
	"simmer/runner/plan"
)

const flushFrom = 32 << 10

// A packer writes steps. It packs the fields that most steps have, and leaves the
// others to JSON, so that a new field of plan.Step needs no change here.
type packer struct {
	b   []byte // what has yet to go to out
	out io.Writer
	err error

	unpacked plan.Step // here, since one on the stack would be moved to the heap for each step
}

func (p *packer) flush() {
	if p.err == nil {
		_, p.err = p.out.Write(p.b)
	}
	p.b = p.b[:0]
}

func (p *packer) count(n int) { p.b = binary.AppendUvarint(p.b, uint64(n)) }

func (p *packer) text(texts ...string) {
	for _, text := range texts {
		p.b = value.AppendPackedString(p.b, text)
	}
}

func (p *packer) steps(steps []*plan.Step) {
	p.count(len(steps))
	for _, s := range steps {
		p.text(s.ID, s.Key, s.Type, s.Name, s.Provider, s.Source, s.Recipe)
		p.count(len(s.Actions))
		p.text(s.Actions...)
		p.b = binary.AppendUvarint(s.Received.AppendPacked(s.Extra.AppendPacked(s.Props.AppendPacked(p.b))), math.Float64bits(s.Timeout))
		p.count(len(s.Notifies))
		for _, n := range s.Notifies {
			p.text(n.Action, n.Target, string(n.Timing), n.Source)
			p.count(n.Once)
		}
		p.count(len(s.Parts))
		for _, action := range s.PartActions() {
			p.text(action)
			p.steps(s.Parts[action])
		}
		p.rest(*s)
		if len(p.b) >= flushFrom {
			p.flush()
		}
	}
}

func (p *packer) rest(s plan.Step) {
	s.ID, s.Key, s.Type, s.Name, s.Provider, s.Source, s.Recipe = "", "", "", "", "", "", ""
	s.Actions, s.Props, s.Extra, s.Received, s.Timeout, s.Notifies, s.Parts = nil, value.Value{}, value.Value{}, value.Value{}, 0, nil, nil
	p.unpacked = s
	if reflect.ValueOf(&p.unpacked).Elem().IsZero() {
		p.text("")
		return
	}
	rest, err := json.Marshal(&p.unpacked)
	if err != nil {
		p.err = err
	}
	p.text(string(rest))
}

type unpacker struct {
	value.Unpacker
	block []plan.Step
	words []string
}

func (u *unpacker) steps() []*plan.Step {
	block := value.Carve(&u.block, u.Count())
	steps := make([]*plan.Step, len(block))
	for i := range block {
		var s plan.Step
		s.ID, s.Key, s.Type, s.Name, s.Provider, s.Source, s.Recipe = u.Text(), u.Text(), u.Text(), u.Text(), u.Text(), u.Text(), u.Text()
		s.Actions = value.Carve(&u.words, u.Count())
		for i := range s.Actions {
			s.Actions[i] = u.Text()
		}
		u.Value(&s.Props)
		u.Value(&s.Extra)
		u.Value(&s.Received)
		s.Timeout = math.Float64frombits(u.Uint())
		for range u.Count() {
			n := plan.Notification{Action: u.Text(), Target: u.Text(), Timing: plan.Timing(u.Text()), Source: u.Text(), Once: int(u.Uint())}
			s.Notifies = append(s.Notifies, n)
		}
		for range u.Count() {
			if s.Parts == nil {
				s.Parts = map[string][]*plan.Step{}
			}
			action := u.Text()
			s.Parts[action] = u.steps()
		}
		block[i], steps[i] = s, &block[i]
		if rest := u.Text(); rest != "" {
			u.rest(steps[i], rest)
		}
	}
	return steps
}

// rest adds the fields that were left to JSON, which would blank the packed ones.
func (u *unpacker) rest(s *plan.Step, text string) {
	packed := *s
	*s = plan.Step{}
	if json.Unmarshal([]byte(text), s) != nil {
		u.Fail()
	}
	s.ID, s.Key, s.Type, s.Name, s.Provider, s.Source, s.Recipe = packed.ID, packed.Key, packed.Type, packed.Name, packed.Provider, packed.Source, packed.Recipe
	s.Actions, s.Props, s.Extra, s.Received = packed.Actions, packed.Props, packed.Extra, packed.Received
	s.Timeout, s.Notifies, s.Parts = packed.Timeout, packed.Notifies, packed.Parts
}
