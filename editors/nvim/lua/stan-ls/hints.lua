-- Draws inlay hints that change while the text does not, as after a run.
--
-- Neovim's own handler marks the old hints as out of date when it asks for new ones. A redraw
-- before the reply marks them as current again, and the new ones are then not drawn until an edit.

local M = {}

local METHOD = "textDocument/inlayHint"

---@param client vim.lsp.Client
---@param buffer integer
local function redraw(client, buffer)
  local filter = { bufnr = buffer }
  local whole = {
    textDocument = { uri = vim.uri_from_bufnr(buffer) },
    range = {
      start = { line = 0, character = 0 },
      ["end"] = { line = vim.api.nvim_buf_line_count(buffer), character = 0 },
    },
  }
  client:request(METHOD, whole, function(failure, hints, context)
    if vim.api.nvim_buf_is_loaded(buffer) and vim.lsp.inlay_hint.is_enabled(filter) then
      vim.lsp.inlay_hint.enable(false, filter)
      vim.lsp.inlay_hint.enable(true, filter)
      vim.lsp.handlers[METHOD](failure, hints, context)
    end
  end, buffer)
end

---@param client_id integer
function M.refresh(client_id)
  local client = assert(vim.lsp.get_client_by_id(client_id))
  for buffer in pairs(client.attached_buffers) do
    redraw(client, buffer)
  end
end

return M
