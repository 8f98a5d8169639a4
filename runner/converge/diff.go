package converge

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"simmer/providers/host"
)

// maxDiffed bounds each side of a diff. It is listed in docs/reference/limits.md.
const maxDiffed = 1 << 20

// diff returns what a write will change, or else why that is not shown.
func (d describer) diff(op host.Write) (diff, note string) {
	have, err := d.run.machine.Stat(op.Path)
	if err != nil || have.Kind != host.Regular && !d.run.dry && !d.run.opts.AllDiffs {
		return "", ""
	}
	if d.sensitive || op.Content.Secret {
		return "", "the content is sensitive"
	}
	from, before := "/dev/null", ""
	if have.Kind == host.Regular {
		from = op.Path
		if before, note = text(d.run.machine.Content(op.Path, have.Size)); note != "" {
			return "", note
		}
	}
	after, note := text(op.Content)
	if note != "" {
		return "", note
	}
	// Line by line, so that the marks of the diff stay even inside a value of many lines.
	var b strings.Builder
	for line := range strings.Lines(unified(from, op.Path, before, after)) {
		b.WriteString(line[:1] + d.run.masks.Hide(strings.TrimSuffix(line[1:], "\n")) + "\n")
	}
	// Masking the new value is not enough, since the one that it replaces is in the diff too.
	secret := d.run.masks.Hide(before) != before || d.run.masks.Hide(after) != after || d.run.secretFiles.heldSecret(op.Path)
	closed := op.Meta.Mode != nil && *op.Meta.Mode&0o004 == 0
	if !secret && !closed && !d.run.machine.Private(op.Path) {
		return b.String(), ""
	}
	diff = keepWritten(b.String(), before, d.run.recipeTexts.of(d.run.plan, d.step, op.Content, after))
	if !secret && diff != b.String() {
		note = "other users cannot read it, so only the recipe's lines are shown"
	}
	return diff, note
}

func text(c host.Content) (text, note string) {
	if c.Len() > maxDiffed {
		return "", "the content is too large for a diff"
	}
	text = c.Text
	if c.Stream != nil {
		r, err := c.Open()
		if err != nil {
			return "", "the content cannot be read for a diff"
		}
		defer func() { _ = r.Close() }()
		data := bytes.NewBuffer(make([]byte, 0, c.Len()+bytes.MinRead))
		if _, err := data.ReadFrom(io.LimitReader(r, maxDiffed+1)); err != nil {
			return "", "the content cannot be read for a diff"
		}
		text = data.String()
	}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", "the content is binary"
	}
	return text, ""
}
