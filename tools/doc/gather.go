package doc

import (
	"context"
	"embed"
	"slices"

	"github.com/spf13/cobra"

	"simmer/internal/eval"
	"simmer/internal/jinja"
	"simmer/internal/manual"
	"simmer/internal/pure"
	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/providers/script"
	"simmer/runner/compile"
	"simmer/runner/facts"
	"simmer/tools/cooktest"
)

// BuiltIn returns the catalog of an empty repo. It reads nothing of this machine.
func BuiltIn(ctx context.Context) (*compile.Catalog, error) {
	return compile.Describe(ctx, compile.Input{
		Repo: embed.FS{}, Providers: builtin.Providers(), Node: "example",
		Facts: facts.New(ctx, facts.Options{Given: value.NewMap(0)}),
	})
}

// New documents a catalog, a tree of commands, and the languages of cookbooks.
func New(catalog *compile.Catalog, root *cobra.Command) *Reference {
	entries := slices.Concat(
		catalogEntries(catalog), commonEntries(), commandEntries(root),
		fromManual(Builtin, compile.Manual()), fromManual(ActionFunction, script.Manual()), fromManual(Library, pure.Manual()),
		fromManual(TestFunction, cooktest.Manual()),
		fromManual(Statement, eval.Statements()), fromManual(Expression, eval.Expressions()),
		fromManual(Universal, eval.Universals()), fromManual(Method, eval.Methods()),
		fromManual(TemplateTag, jinja.Tags()), fromManual(TemplateFilter, jinja.Filters()),
		fromManual(TemplateTest, jinja.Tests()), fromManual(TemplateFunction, jinja.Functions()),
		fromManual(Fact, facts.Manual()),
	)
	var order []Kind
	for _, p := range pages() {
		order = append(order, p.kinds...)
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return &Reference{Entries: entries}
}

func fromManual(kind Kind, declared []manual.Entry) (entries []*Entry) {
	for _, e := range declared {
		entries = append(entries, &Entry{Name: e.Name, Kind: kind, Usage: e.Usage, Doc: e.Doc, Example: e.Example, ExampleIn: e.In})
	}
	return entries
}
