-- Drives `uscript lsp` with Neovim's own client. USCRIPT names the built command, and the working
-- folder is that of Door.uc. Nothing is saved.

local function wait_until(what, holds)
  assert(vim.wait(20000, holds, 10), "timed out waiting for " .. what)
end

local function ask(method, line, character, more)
  local params = vim.tbl_extend("force", more or {}, {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    position = { line = line, character = character },
  })
  local _, response = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 20000))
  return assert(response.result, method .. " gave nothing")
end

local function check()
  vim.cmd("edit Door.uc")
  local is_ready = false
  vim.lsp.buf_attach_client(0, vim.lsp.start_client({
    cmd = { os.getenv("USCRIPT"), "lsp" },
    root_dir = vim.fn.getcwd(),
    on_attach = function() is_ready = true end,
  }))
  wait_until("the server", function() return is_ready end)
  assert(ask("hover", 32, 31).contents.value:find("Adds up two numbers"))
  assert(ask("definition", 32, 31).range.start.line == 22)

  -- The line has an emoji, and Neovim counts bytes.
  local line = vim.fn.getline(33)
  local misspelt = line:gsub("Sum%(Visits", "Sum(Visitz")
  vim.fn.setline(33, misspelt)
  wait_until("a diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
  assert(vim.diagnostic.get(0)[1].col == misspelt:find("Visitz") - 1)
  assert(ask("completion", 32, 39).items[1].label == "Visits")

  local here = { line = 32, character = 35 }
  local fixes = ask("codeAction", 32, 35, { range = { start = here, ["end"] = here }, context = { diagnostics = {} } })
  vim.lsp.util.apply_workspace_edit(fixes[1].edit, "utf-16")
  assert(vim.fn.getline(33) == line)
  wait_until("the diagnostic to go", function() return #vim.diagnostic.get(0) == 0 end)

  vim.lsp.util.apply_workspace_edit(ask("rename", 32, 31, { newName = "Add" }), "utf-16")
  assert(vim.fn.getline(33) == line:gsub("Sum", "Add"))
end

local is_passed, why = pcall(check)
print(is_passed and "Neovim: passed\n" or why)
vim.cmd(is_passed and "qall!" or "cquit!")
