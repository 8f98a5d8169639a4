//go:build system && linux

package e2e

import (
	"os"
	"strings"
	"testing"
)

// TestNeovim uses the language server from a real editor, set up as the docs say.
func TestNeovim(t *testing.T) {
	needTool(t, "nvim")
	page, err := os.ReadFile("../../docs/guides/testing.md")
	must(t, err)
	_, setup, _ := strings.Cut(string(page), "```lua\n")
	setup, _, _ = strings.Cut(setup, "```")
	files := map[string]string{"cookbooks/app/recipes/default.star": "file( '/a' )\n", "init.lua": setup, "drive.lua": `
local function await(done) assert(vim.wait(30000, done, 20), "the server did not answer") end
await(function() return #vim.lsp.buf_get_clients() > 0 and vim.lsp.get_client_by_id(_G.simmer).initialized end)
vim.api.nvim_buf_set_lines(0, 1, 1, false, {'file("/b", contnet = "x")'})
await(function() return #vim.diagnostic.get(0) > 0 end)
print(vim.diagnostic.get(0)[1].message)
local hover = vim.lsp.buf_request_sync(0, "textDocument/hover", vim.lsp.util.make_position_params(), 30000)
print(hover[_G.simmer].result.contents.value)
local edits = vim.lsp.buf_request_sync(0, "textDocument/formatting", vim.lsp.util.make_formatting_params(), 30000)
vim.lsp.util.apply_text_edits(edits[_G.simmer].result, vim.api.nvim_get_current_buf(), "utf-16")
print(vim.api.nvim_buf_get_lines(0, 0, 1, false)[1])
`}
	dir := t.TempDir()
	writeFiles(t, dir, []string{"cookbooks/app/recipes/default.star", "init.lua", "drive.lua"}, files)
	_, _, printed := execute(t, dir, []string{"HOME=" + dir}, "nvim", "--headless", "-u", "init.lua", "-i", "NONE", "-n",
		"cookbooks/app/recipes/default.star", "-c", "luafile drive.lua", "-c", "quitall!")
	for _, want := range []string{`Did you mean "content"?`, "replaced atomically", `file("/a")`} {
		if !strings.Contains(printed, want) {
			t.Errorf("the editor does not show %q:\n%s", want, printed)
		}
	}
}
