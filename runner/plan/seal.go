package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strconv"

	"simmer/internal/value"
)

// Seal sets the plan's ID.
func (p *Plan) Seal() { p.ID = p.digest() }

// digest hashes what the steps will do, their contents included. It leaves out
// where they were written, so that a new comment or a moved repo is no change.
func (p *Plan) digest() string {
	d := digester{h: sha256.New()}
	d.steps(p.Steps)
	if p.Scripts != nil {
		d.scripts(p)
	}
	for _, s := range p.Secrets {
		d.buf = d.buf[:0]
		d.text("secret", s.Name, s.Ciphertext, strconv.Itoa(s.Length))
		if s.Format != "" { // the name says which part is meant
			d.text(s.Format, strconv.FormatBool(s.Chomp))
		}
		d.h.Write(d.buf)
	}
	d.fleet(p)
	return hashName(d.h)
}

// Digest returns a short hash of what a step would do if it were notified.
func (s *Step) Digest() string {
	bare := *s
	bare.Actions, bare.Notifies, bare.Overrides, bare.Owner, bare.Recipe = nil, nil, nil, "", ""
	d := digester{h: sha256.New()}
	d.steps([]*Step{&bare})
	return hex.EncodeToString(d.h.Sum(nil)[:8])
}

type digester struct {
	h   hash.Hash
	buf []byte
}

func (d *digester) steps(steps []*Step) {
	for _, s := range steps {
		d.buf = d.buf[:0]
		d.text("step", s.Key, s.ID, s.Type, s.Name, s.Provider, s.Recipe)
		for _, action := range s.Actions {
			d.text("action", action)
		}
		d.values(s.Props, s.Extra, value.Bool(s.IgnoreFailure), value.Bool(s.Sensitive),
			value.Int(int64(s.Retries)), value.Float(s.RetryDelay), value.Float(s.Timeout))
		if !s.Received.IsNull() || !s.Rendered.IsNull() || s.Hides != nil || s.Super != nil {
			d.values(s.Received, s.Rendered, value.Strings(s.Hides...), value.Strings(s.Super...))
		}
		if s.Manages.Map().Len() > 0 {
			d.values(s.Manages)
		}
		if s.Defaulted != nil {
			d.text("defaulted")
			d.text(s.Defaulted...)
		}
		if s.Owner != "" {
			d.text("owner", s.Owner)
			d.text(s.Removal...)
		}
		d.guards("only_if", s.OnlyIf)
		d.guards("not_if", s.NotIf)
		for _, n := range s.Notifies {
			d.text("notifies", n.Action, n.Target, string(n.Timing))
		}
		for _, o := range s.Overrides {
			d.text("overridden by", o.By, o.How)
		}
		for _, key := range s.CheckedBy {
			d.text("checked by", key)
		}
		for _, in := range s.Throttles {
			d.text("inside", in.Throttle, in.Action)
		}
		d.h.Write(d.buf)
		for _, action := range s.PartActions() {
			d.h.Write(strconv.AppendQuote([]byte("parts"), action))
			d.steps(s.Parts[action])
			d.h.Write([]byte("end"))
		}
	}
}

// scripts hashes the providers' sources, and what of the plan their actions can read.
func (d *digester) scripts(p *Plan) {
	d.buf = d.buf[:0]
	for _, s := range p.Scripts.Providers {
		d.text("provider", s.Name, s.Extends, s.File)
		d.text(s.Expands...)
	}
	for _, f := range p.Scripts.Files {
		d.text("file", f.Name, f.Text)
		for _, label := range slices.Sorted(maps.Keys(f.Loads)) {
			d.text("load", label, f.Loads[label])
		}
	}
	if len(p.Scripts.Files) > 0 {
		d.values(p.Constants, value.Strings(p.Tags...))
	}
	d.h.Write(d.buf)
}

// fleet adds nothing for a plan that has no throttle, health check or export. A search
// counts only through what the recipes made of its answer.
func (d *digester) fleet(p *Plan) {
	d.buf = d.buf[:0]
	for _, t := range p.Throttles {
		d.text("throttle", t.Name)
		d.values(value.Int(int64(t.Max)), value.Float(t.Timeout), value.Float(t.Wait))
		d.guards("until", t.Until)
	}
	for _, h := range p.HealthChecks {
		d.text("health_check", h.Name)
		d.values(value.Float(h.Timeout))
		d.guards("check", h.Check)
	}
	if !p.Exports.IsNull() {
		d.text("exports")
		d.values(p.Exports)
	}
	d.h.Write(d.buf)
}

func (d *digester) guards(kind string, guards []Guard) {
	for _, g := range guards {
		d.text(kind)
		d.values(g.Command, g.Exists, value.Bool(g.Fixed != nil && *g.Fixed))
		if g.Once != 0 {
			d.values(value.Int(int64(g.Once)))
		}
	}
}

// text writes each field after its length, so that no two plans run together
// into the same bytes.
func (d *digester) text(fields ...string) {
	for _, field := range fields {
		d.buf = append(append(strconv.AppendInt(d.buf, int64(len(field)), 10), ':'), field...)
	}
}

func (d *digester) values(values ...value.Value) {
	for _, v := range values {
		d.buf = append(v.AppendExact(d.buf), ';')
	}
}
