-- A real redis-server on loopback, which ends with its `<close>` variable.

local caches = require "spec.support.cache"
local support = require "spec.support"
local tablex = require "pl.tablex"

local redis = { secret = "the-team's-s3cret" }

local Server = {}
Server.__index = Server

local function has_started(process)
  return caches.await("redis-server", function()
    local ready = process:output():find("eady to accept connections")
    return (ready or not process:is_running()) and { ready }
  end)[1]
end

-- Takes further arguments for the server. It tries other ports until it has bound one itself.
function redis.start(...)
  local directory = support.directory()
  local socket = directory .. "/socket"
  for _ = 1, 20 do
    local port = tostring(20000 + string.unpack("I2", io.open("/dev/urandom"):read(2)) % 10000)
    local words = { "redis-server", "--bind", "127.0.0.1", "--port", port, "--unixsocket", socket }
    tablex.insertvalues(words, { "--save", "", "--dir", directory, ... })
    local process = caches.start(words, { env = { LD_PRELOAD = false } })
    if has_started(process) then
      local server = { process = process, socket = socket, address = "127.0.0.1:" .. port }
      return setmetatable(server, Server)
    end
    process:finish()
  end
  error("redis-server does not start")
end

function Server:call(...)
  local result = support.execute { "redis-cli", "-s", self.socket, ... }
  assert(result.status == 0, result.stderr)
  return (result.stdout:gsub("\n+$", ""))
end

-- An empty local cache that uses this server, as on a machine of its own.
function Server:machine(env)
  local remote = { GPULUA_REMOTE = "redis://" .. self.address, GPULUA_REMOTE_KEY = redis.secret }
  return caches.new(tablex.union(remote, env or {}))
end

function Server:__close()
  self.process:kill()
end

return redis
