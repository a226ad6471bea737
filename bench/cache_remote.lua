-- Usage, from the top of the project: gpulua bench/cache_remote.lua
-- Measures what a remote hit and a waiting machine cost a Redis server on loopback.

local core = require "gpulua.core"
local redis = require "spec.support.redis"

local ENTRIES, MACHINES, WAITERS, WAIT_SECONDS = 200, 20, 8, 10

local function gauge(server, name)
  return tonumber(server:call("INFO"):match("\n" .. name .. ":([%d.]+)"))
end

local function cpu_seconds(server)
  return gauge(server, "used_cpu_sys") + gauge(server, "used_cpu_user")
end

for _, bytes in ipairs { 6000, 250000 } do
  local server <close> = redis.start()
  local empty = gauge(server, "used_memory")
  server:machine():fill("write", 1, ENTRIES, bytes)
  local memory = (gauge(server, "used_memory") - empty) / ENTRIES
  local before, seconds = cpu_seconds(server), math.huge
  for _ = 1, MACHINES do
    local machine = server:machine { GPULUA_CACHE = "readonly" }
    seconds = math.min(seconds, (machine:fill("read", 1, ENTRIES, bytes)))
  end
  local cost = (cpu_seconds(server) - before) / (ENTRIES * MACHINES)
  local line = "%d bytes: %.1f kB on the server; a hit takes %.0f µs of its CPU, %.0f µs in all"
  print(line:format(bytes, memory / 1e3, cost * 1e6, seconds * 1e6))
end

local server <close> = redis.start()
local _ <close> = server:machine():start_endless_build()
local waiters = {}
for index = 1, WAITERS do
  waiters[index] = server:machine():start("show(0, 'k', '.')")
end
core.sleep(6)
local commands = gauge(server, "total_commands_processed")
core.sleep(WAIT_SECONDS)
commands = gauge(server, "total_commands_processed") - commands
print(("a long wait costs %.1f commands a second"):format(commands / WAITERS / WAIT_SECONDS))
for _, waiter in ipairs(waiters) do
  waiter:kill()
end
