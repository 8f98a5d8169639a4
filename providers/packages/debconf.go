package packages

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/providers"
	"simmer/providers/etc"
)

// An answer is one line for debconf-set-selections.
type answer struct{ owner, question, kind, value string }

// An answerNote says what came of a question's answer. Packages rewrite answers, and wipe
// passwords, so debconf's database alone would never show that the work is done.
type answerNote struct {
	Declared string `json:",omitempty"` // a hash of the answer that the package was last configured with
	Held     string `json:",omitempty"` // a hash of what the database had after that
	Pending  bool   `json:",omitempty"` // the database may have an answer that the package has not had
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (a *apt) answerText() string {
	lines := slices.Concat(a.Props.Get("responses").Strings(), a.Extra.Get("debconf").Strings())
	if len(lines) == 0 {
		return ""
	}
	return strings.ReplaceAll(diag.Decode([]byte(strings.Join(lines, "\n")))+"\n", "\r\n", "\n")
}

// answers returns the change that loads the resource's debconf answers, if it has any.
func (a *apt) answers() []providers.Change {
	load := a.run([]string{"debconf-set-selections"})
	load.Stdin = a.answerText()
	if load.Stdin == "" {
		return nil
	}
	load.Quiet = true // its warnings quote the answers
	a.after = a.noteAnswers
	return []providers.Change{{Summary: "load debconf answers", Op: load, Incidental: true}}
}

// parseAnswers returns the last answer to each question.
func parseAnswers(text string) (answers []answer) {
	if text == "" {
		return nil
	}
	pattern := regexp.MustCompile(`^\s*([^#\s]\S*)\s+(\S+)\s+(\S+)(.*)`)
	for line := range strings.Lines(regexp.MustCompile(`\\\n\s*`).ReplaceAllString(text, " ")) {
		parts := pattern.FindStringSubmatch(line)
		if parts == nil || parts[3] == "seen" {
			continue
		}
		answers = slices.DeleteFunc(answers, func(earlier answer) bool { return earlier.question == parts[2] })
		answers = append(answers, answer{parts[1], parts[2], parts[3], strings.TrimSpace(parts[4])})
	}
	return answers
}

// heldAnswers returns the values in debconf's database, by question.
func (a *apt) heldAnswers() (map[string]string, error) {
	return providers.Cached(a.Turn, "apt debconf", func() (map[string]string, error) {
		text, err := etc.Read(a.Host, "/var/cache/debconf/config.dat")
		passwords, _ := etc.Read(a.Host, "/var/cache/debconf/passwords.dat") // only root may read it
		held := map[string]string{}
		for stanza := range strings.SplitSeq(text+"\n\n"+passwords, "\n\n") {
			held[field(stanza, "Name:")] = field(stanza, "Value:")
		}
		return held, err
	})
}

func (a *apt) answerNote(question string) (note answerNote) {
	_ = json.Unmarshal(a.Scratch.Recall("debconf "+question), &note) // without one, the database decides
	return note
}

func (a *apt) setAnswerNote(question string, note answerNote) {
	data, _ := json.Marshal(note) // it holds nothing that JSON cannot
	a.Scratch.Remember("debconf "+question, data)
}

// dueAnswers returns those that the packages have not been configured with.
func (a *apt) dueAnswers() (due []answer, err error) {
	answers := parseAnswers(a.answerText())
	if len(answers) == 0 {
		return nil, nil
	}
	database, err := a.heldAnswers()
	if err != nil {
		return nil, err
	}
	for _, want := range answers {
		held, note := database[want.question], a.answerNote(want.question)
		holds := held == want.value || want.kind == "password" && held == ""
		if note.Declared != "" {
			holds = note.Declared == hashOf(want.value) && (holds || note.Held == hashOf(held))
		}
		if holds && !note.Pending {
			note = answerNote{Declared: hashOf(want.value), Held: hashOf(held)}
		} else {
			note.Pending = true
			due = append(due, want)
		}
		a.setAnswerNote(want.question, note)
	}
	return due, nil
}

// andAnswering returns a decision that also takes changed answers to the packages that are installed.
func andAnswering(decide aptDecision) aptDecision {
	return func(a *apt, ctx context.Context) ([]providers.Change, error) {
		changes, err := decide(a, ctx)
		if err != nil {
			return nil, err
		}
		due, err := a.dueAnswers()
		if err != nil {
			return nil, err
		}
		moves := a.toReconfigure(due)
		if len(moves) == 0 {
			return changes, nil
		}
		if a.after == nil {
			changes = append(a.answers(), changes...)
		}
		return append(changes, a.reconfiguring(moves)), nil
	}
}

// toReconfigure returns the installed packages that own the answers. For an owner that is no
// package, such as "d-i", those are the resource's own. One that is about to be installed asks by itself.
func (a *apt) toReconfigure(due []answer) (moves []move) {
	for _, want := range due {
		owners := []string{want.owner}
		if !a.db.find(want.owner).installed() {
			owners = nil
			for _, w := range a.wants {
				owners = append(owners, w.name)
			}
			if slices.ContainsFunc(owners, func(name string) bool { return !a.db.find(name).installed() }) {
				continue
			}
		}
		for _, name := range owners {
			have := a.db.find(name)
			m := move{name: have.name, arg: have.name + ":" + have.arch}
			if !slices.Contains(moves, m) {
				moves = append(moves, m)
			}
		}
	}
	return moves
}

func (a *apt) reconfiguring(moves []move) providers.Change {
	return describe("reconfigure", moves, a.run([]string{"dpkg-reconfigure", "--frontend=noninteractive"}, arguments(moves)))
}

// noteAnswers follows the commands that configure the packages. It fails if a package has
// met a changed answer by putting the old one back, as those do that go by their own files.
func (a *apt) noteAnswers(context.Context, *providers.Turn) error {
	database, err := a.heldAnswers()
	if err != nil {
		return err
	}
	var refused []string
	for _, want := range parseAnswers(a.answerText()) {
		held, old := database[want.question], a.answerNote(want.question)
		if held != want.value && want.kind != "password" {
			if old.Declared != "" && old.Declared != hashOf(want.value) && old.Declared == hashOf(held) {
				refused = append(refused, want.question)
				continue
			}
			a.Log(slog.LevelWarn, "the package has rewritten the answer to "+want.question)
		}
		a.setAnswerNote(want.question, answerNote{Declared: hashOf(want.value), Held: hashOf(held)})
	}
	if len(refused) > 0 {
		return fmt.Errorf("cannot change the answer to %s in place: the package put the old one back from its own files; "+
			"change those in an earlier step", strings.Join(refused, ", "))
	}
	return nil
}
