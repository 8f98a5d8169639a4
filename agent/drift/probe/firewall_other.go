//go:build !linux

package probe

func rulesetGeneration() string { return "" }
