local dir = require "pl.dir"
local lfs = require "lfs"
local support = require "spec.support"

-- Each defines `save(path)`, and comes with a pattern for the start of what that writes.
local writers = {
  ["array:save"] = {
    'local function save(path) gpu.array("u8", 1 << 20):save(path) end',
    "^\x93NUMPY",
  },
  ["profile:save_trace"] = {
    ([[local stages = {}
    for i = 1, 50 do stages[i] = { name = "stage " .. i, fill = "x", value = i } end
    local profile = gpu.context(%q):pipeline { buffers = { x = { "f32", 4 } }, stages = stages }:profile()
    local function save(path) profile:save_trace(path) end]]):format(support.opencl),
    '^{%s*"traceEvents"',
  },
  ["result:save"] = {
    [[local result = require("spec.support.experiment").run { name = ("n"):rep(2000) }
    local function save(path) result:save(path) end]],
    "^{",
  },
  ["cache.export"] = {
    ([[gpu.context(%q):program("kernel void k() {}"):build()
    local function save(path) gpu.cache.export(path) end]]):format(support.opencl),
    "^GLcb",
    needs_file = true,
  },
  ["gpulua build -o"] = {
    -- With a short name, NVIDIA's binary would fit the disk that fills up.
    ([[local text = "kernel void " .. ("k"):rep(200) .. "(global int *a, global int *b) { *a = *b; }"
    local source = require("spec.support").directory { ["k.cl"] = text } .. "/k.cl"
    local function save(path)
      local print = print
      _G.print = function() end
      local ok, err = pcall(require("gpulua.commands").run, "build", { source, "--device", %q, "-o", path })
      _G.print = print
      assert(ok, err)
    end]]):format(support.opencl),
    "^...",
    kind = "unavailable",
  },
}

for name, writer in pairs(writers) do
  describe(name, function()
    local place, outcomes, owner
    local kind = writer.kind or "usage"

    local function at(file)
      return place .. "/" .. file .. ".json"
    end

    -- One process saves to every kind of path. prlimit stands in for a disk that fills up.
    lazy_setup(function()
      place = support.directory { ["private.json"] = "old", ["precious.json"] = "precious" }
      local prepare =
        [[chmod 600 private.json; mkfifo pipe.json; [ "$(id -u)" != 0 ] || chown 65534:65534 private.json
        ln -s private.json link.json; ln -s later.json dangling.json; ln -s /dev/full full.json]]
      assert.are.equal(0, support.execute({ "sh", "-ec", prepare }, { cwd = place }).status)
      local reader = writer.needs_file and "true" or "timeout 60 cat"
      owner = lfs.attributes(at "private")
      local output = support.script(writer[1] .. [[
        local place, outcomes = os.getenv("PLACE"), {}
        local function try(file)
          local ok, err = pcall(save, place .. "/" .. file .. ".json")
          outcomes[file] = ok and "saved" or err.kind .. ": " .. err.message
        end
        local reader = io.popen('exec $READER "$PLACE/pipe.json" >"$PLACE/piped.json"')
        for _, file in ipairs { "link", "dangling", "full", "pipe", "cut.json\0" } do try(file) end
        reader:close()
        assert(os.execute("prlimit --fsize=1024: --pid " .. require("gpulua.core").pid()))
        try("precious")
        print(require("gpulua.json").encode(outcomes))
      ]], { cwd = support.root, env = { PLACE = place, READER = reader } })
      outcomes = require("dkjson").decode(output)
    end)

    it("keeps a link, and the permissions and owner of its target", function()
      for link, target in pairs { link = "private", dangling = "later" } do
        assert.are.equal("link", lfs.symlinkattributes(at(link), "mode"))
        assert.matches(writer[2], support.read(at(target)))
      end
      local new = lfs.attributes(at "private")
      assert.are.same({ "rw-------", owner.uid, owner.gid }, { new.permissions, new.uid, new.gid })
    end)

    it(writer.needs_file and "refuses a pipe" or "writes into a pipe", function()
      assert.are.equal("named pipe", lfs.attributes(at "pipe", "mode"))
      assert.are.equal(
        writer.needs_file and "" or support.read(at "private"),
        support.read(at "piped")
      )
      assert.matches(writer.needs_file and "not a regular file" or "^saved$", outcomes.pipe)
    end)

    it("reports a full device", function()
      local cause = writer.needs_file and "not a regular file" or "No space left"
      assert.matches(kind .. ": .*full.json: " .. cause, outcomes.full)
    end)

    it("refuses a NUL in the path", function()
      assert.matches("^usage: ", outcomes["cut.json\0"])
      assert.is_nil(lfs.attributes(at "cut"))
    end)

    it("leaves the old file whole, and no draft, when it fails", function()
      assert.matches(kind .. ": .*precious.json: File too large", outcomes.precious)
      assert.are.equal("precious", support.read(at "precious"))
      assert.are.same({}, dir.getfiles(place, "*.gpulua-*"))
    end)
  end)
end

describe("saving to a pipe", function()
  it("is an error, and no hang or signal, if its reader goes or never comes", function()
    local place = support.directory()
    support.execute { "mkfifo", place .. "/pipe" }
    local output = support.script(
      [[
      local array = gpu.array("u8", 1 << 20)
      print(select(2, pcall(array.save, array, "pipe")).message)
      local reader <close> = io.popen("exec timeout 60 head -c 1 pipe")
      print(select(2, pcall(array.save, array, "pipe")).message)
    ]],
      { cwd = place }
    )
    assert.are.equal(("cannot save pipe: Broken pipe"):rep(2, "\n"), output)
  end)
end)

describe("saving an experiment's results", function()
  it("warns once, and keeps the earlier records, when the file cannot grow", function()
    local place = support.directory()
    local _, warnings = support.script(
      [[
      local store = require("gpulua.experiment.distribute.store").open(".")
      store:save("first", { 1 })
      assert(os.execute("prlimit --fsize=1024: --pid " .. require("gpulua.core").pid()))
      for _ = 1, 2 do store:save("second", { ("x"):rep(2000) }) end
    ]],
      { cwd = place }
    )
    assert.matches("^[^\n]*will not resume: [^\n]*File too large\n$", warnings)
    local store = require("gpulua.experiment.distribute.store").open(place)
    assert.are.same({ { { 1 } }, {} }, { store:find("first"), store:find("second") })
  end)
end)

describe("a file that is saved in place", function()
  it("is whole after a refusal, and has nothing left of it after a save", function()
    local gpu = require "gpulua"
    local old = ("old"):rep(1000)
    local path = support.directory { data = old } .. "/data"
    local script = [[
      local function save(type)
        return pcall(gpu.save, "/dev/fd/3", { x = gpu.array(type, 1) }, { format = "safetensors" })
      end
      print((save "c128"), io.open("/dev/fd/3"):seek "end", (save "f32"))]]
    local result = support.execute {
      "sh",
      "-c",
      'exec "$0" -e "$1" 3<>"$2"',
      support.executable,
      'local gpu = require "gpulua" ' .. script,
      path,
    }
    assert.are.equal("false\t3000\ttrue\n", result.stdout, result.stderr)
    assert.are.equal(1, #gpu.load(path, { format = "safetensors" }).x)
  end)
end)
