package eval

// ChefHint says what to write in place of one of Chef's or Ruby's words, or returns "".
func ChefHint(word string) string {
	switch word {
	case "lazy":
		return `In place of Chef's lazy, use derived(lambda: ...) for an attribute, or deferred(["program", ...]) for text that only the run can tell.`
	case "ruby_block", "ruby", "chef_gem", "chef_handler":
		return `simmer runs no Ruby. Use execute, or a resource_type whose provider has "actions".`
	case "shell_out", "shell_out!":
		return `Use deferred(["program", ...]) for a command's output, or only_if and not_if to decide by it.`
	case "edit_resource", "find_resource":
		return "Use amend(resource, property = ...) to change what another recipe has declared."
	case "node.run_state":
		return "Pass it as a recipe's parameter, or gather it with contribute(...)."
	case "platform_family", "value_for_platform", "value_for_platform_family":
		return `Use platform.named("ubuntu"), platform.in_family("rhel") or platform.select({...}).`
	case "ohai", "ohai_plugin", "node.automatic":
		return "Read facts[...], and add your own facts in facts.d."
	case "encrypted_data_bag_item", "chef_vault_item":
		return "Use data_bag_item(bag, item), which gives encrypted values as secrets, or secret(name)."
	case "normal", "node.default", "node.normal", "node.override", "node.set", "node.force_default", "node.force_override":
		return `Attributes are set in attribute files: default["a"]["b"] = ...`
	case "node.chef_environment":
		return "Use node.environment."
	case "node.fqdn", "node.hostname", "node.ipaddress":
		return `Read it from facts["networking"].`
	case "puts":
		return "Use print(...) while compiling, or log(...) in the run."
	case "raise":
		return "Use fail(...)."
	}
	return ""
}
