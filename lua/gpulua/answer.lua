-- The executable's end of src/compile/executable.c: it reads a question, and adds the answer.

---@alias gpulua.Setting [string, string]

return function()
  local messages <close> = assert(io.open("/dev/fd/3", "r+b"))
  local asked, question = messages:read("a"), {}
  local module, count, at = string.unpack("<s4I4", asked)
  for index = 1, count do
    local key, value
    key, value, at = string.unpack("<s4s4", asked, at)
    question[index] = { key, value }
  end

  local ok, answer, bytes = pcall(require(tostring(module)), question)
  if not ok then
    local failure = type(answer) == "table" and answer or { kind = "crash", message = answer }
    answer = {}
    for key, value in pairs(failure) do
      answer[#answer + 1] = { key, tostring(value) }
    end
  end
  messages:write(string.pack("<I4", #answer))
  for _, setting in ipairs(answer) do
    messages:write(string.pack("<s4s4", table.unpack(setting)))
  end
  messages:write(string.pack("<s4", bytes or ""))
end
