package check

import (
	"context"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// Files returns the mistakes that show in compiling what bears on some files of a repo:
// a recipe by itself, and for another file of a cookbook that cookbook's recipes.
func Files(ctx context.Context, in compile.Input, files []string) (faults diag.List) {
	r := repo.New(in.Repo)
	var recipes []string
	loadAll := false
	for _, file := range files {
		book, folder := cookbook.Split(file)
		if data, err := r.Bytes(file); err == nil && path.Ext(file) == ".star" && folder != "files" {
			text, _ := diag.Text(file, data) // its compile reports another encoding
			_, err := eval.Parse(file, text)
			faults.Add(err)
		}
		dir := cookbook.Root + "/" + book + "/recipes"
		entries, _ := r.Walk(dir) // so does it a folder that cannot be read
		before := len(recipes)
		for _, e := range entries {
			if suffix := path.Ext(e.Name); book != "" && folder != "tests" && slices.Contains([]string{".star", ".yml", ".yaml"}, suffix) &&
				!repo.Hidden(path.Base(e.Name)) && (folder != cookbook.Recipes || dir+"/"+e.Name == file) {
				recipes = append(recipes, book+"::"+strings.ReplaceAll(strings.TrimSuffix(e.Name, suffix), "/", "::"))
			}
		}
		loadAll = loadAll || len(recipes) == before
	}
	slices.Sort(recipes)
	for _, recipe := range slices.Compact(recipes) {
		in.Providers, in.RunList, in.Explain = builtin.Providers(), &recipe, true
		found, _ := lint(ctx, in)
		faults.Add(slices.DeleteFunc(found, needsCompany))
	}
	in.Providers = builtin.Providers()
	if loadAll {
		_, err := compile.Describe(ctx, in)
		faults.Add(err)
	}
	return faults
}

// lint compiles, and returns the mistakes and warnings. The result is nil after a mistake.
func lint(ctx context.Context, in compile.Input) (diag.List, *compile.Result) {
	result, err := compile.Compile(ctx, in)
	if err != nil {
		return diag.From(err), nil
	}
	return slices.Concat(result.Warnings, lintPlan(result)), result
}

// needsCompany reports whether a recipe that is compiled by itself may only lack what
// its includer, or its node, would give it.
func needsCompany(d *diag.Diagnostic) bool {
	return slices.Contains([]string{"missing parameter", "unknown resource", "unknown recipe", "no provider", "unknown constant", "unknown throttle", "throttle is empty"}, d.Summary) &&
		!strings.HasPrefix(d.Hint, "Did you mean")
}
