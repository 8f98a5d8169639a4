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
		before := len(recipes)
		for name, recipeFile := range cookbook.RecipeFiles(r, book) {
			bears := book != "" && folder != "tests" && (folder != cookbook.Recipes || recipeFile == file)
			if bears && !repo.Hidden(path.Base(recipeFile)) {
				recipes = append(recipes, name)
			}
		}
		loadAll = loadAll || len(recipes) == before
	}
	slices.Sort(recipes)
	for _, recipe := range slices.Compact(recipes) {
		in.Providers, in.RunList, in.Explain = builtin.Providers(), &recipe, true
		found, _ := lint(ctx, in)
		faults.Add(slices.DeleteFunc(found, comesOfRunningAlone))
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

// comesOfRunningAlone reports whether a recipe that is compiled by itself may only lack what
// its includer, or its node, would give it.
func comesOfRunningAlone(d *diag.Diagnostic) bool {
	return slices.Contains([]string{"missing parameter", "unknown resource", "unknown recipe", "no provider", "unknown constant", "unknown throttle", "throttle is empty"}, d.Summary) &&
		!strings.HasPrefix(d.Hint, "Did you mean")
}
