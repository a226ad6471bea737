local json = require "gpulua.json"
local support = require "spec.support"

local KERNEL = [[
#include "scale.h"
#include <system.h>
static_assert(SCALE + SYSTEM + FORCED == 6 && sizeof NAME == sizeof "a b", "");
__global__ void k(float *x) { *x *= SCALE; }
]]

local project = support.directory {
  [".git/HEAD"] = "",
  ["src/k.cu"] = KERNEL,
  ["src/k.cpp"] = KERNEL,
  ["src/fused.cu"] = "\n#if __CUDA_ARCH__ == 800\n#pragma STDC FP_CONTRACT ON\n#endif\n",
  ["inc é/scale.h"] = "#define SCALE 1",
  ["system/system.h"] = "#define SYSTEM 2",
  ["build/forced.h"] = "#define FORCED 3",
  ["build/includes.rsp"] = '-I"../inc é" -isystem ../system\r\n',
}
local LIST = project .. "/build/compile_commands.json"
local OWN = [[-include forced.h -DNAME=\"a\ b\"]]

local function entry(file, command)
  local key = type(command) == "table" and "arguments" or "command"
  return { directory = project .. "/build", file = "../src/" .. file, [key] = command }
end

local function check(entries, ...)
  support.write(LIST, type(entries) == "table" and json.encode(entries) or entries)
  return support.gpulua({ "build", "--compile-commands", "build", ... }, { cwd = project })
end

-- Each build in a few words, then the exit status and the builds themselves.
local function summary(entries, ...)
  local result = check(entries, "--json", ...)
  local records, lines = assert(json.decode(result.stdout), result.stderr), {}
  for index, record in ipairs(records) do
    local state = record.error and (record.error.rule or record.error.kind) or record.kernels[1]
    lines[index] = ("%s %s %s"):format(record.file:match("[^/]*$"), record.device, state)
  end
  return lines, result.status, records
end

describe("gpulua build --compile-commands", function()
  it("gives each file its own options, from its own directory #cuda", function()
    local command = "nvcc -c --options-file includes.rsp "
      .. OWN
      .. " -arch=sm_80 -x cu ../src/k.cpp"
    local lines, status = summary({
      entry("k.cpp", "ccache /nowhere/" .. command .. " && nvcc -M other.cu --use_fast_math"),
      entry("k.cpp", command),
      entry("k.cu", { "nvcc", "../src/k.cu" }),
    }, "--compiler", "nvrtc")
    assert.are.same({ { "k.cpp cuda:sm_80 k", "k.cu cuda:sm_90 compile" }, 1 }, { lines, status })
  end)

  it("checks every architecture, unless a device is given #cuda", function()
    local both =
      "-gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90,code=sm_90"
    local entries = { entry("fused.cu", "nvcc " .. both .. " ../src/fused.cu") }
    local lines, status = summary(entries, "--compiler", "nvrtc")
    assert.are.same({ "fused.cu cuda:sm_80 contraction", "fused.cu cuda:sm_90 nil" }, lines)
    assert.are.equal(3, status)
    local found = check(entries, "--compiler", "nvrtc", "--format", "github").stdout
    assert.matches("^::error file=src/fused.cu,line=3,[^\n]*\n$", found)
    lines, status = summary(entries, "--compiler", "nvrtc", "--device", "cuda:sm_89")
    assert.are.same({ { "fused.cu cuda:sm_89 nil" }, 0 }, { lines, status })
  end)

  it("sees through launchers, and goes on after a target that is unknown #cuda", function()
    local tail = " ../src/k.cu --use_fast_math"
    local lines, status = summary({
      entry("k.cu", "nvcc -arch=sm_1 ../src/k.cu"),
      entry("k.cu", "gpulua cc --policy nvcc.lua --override sccache nvcc -arch=sm_80" .. tail),
      entry("k.cu", "cmake -E env NVCC_APPEND_FLAGS=-ftz=true nvcc -arch=native ../src/k.cu"),
    }, "--compiler", "nvrtc")
    assert.matches("^k.cu cuda:sm_1 u", table.remove(lines, 1))
    assert.are.same({ "k.cu cuda:sm_80 contraction", "k.cu cuda:sm_90 denormals" }, lines)
    assert.are.equal(3, status)
  end)

  it("takes Clang's spellings for HIP #hip", function()
    local command = "amdclang++ --offload-arch=gfx908:xnack- @includes.rsp " .. OWN .. " -x hip"
    local entries = { entry("k.cpp", command .. " ../src/k.cpp") }
    local lines, status = summary(entries, "--compiler", "hiprtc", "--device", "cuda:sm_90")
    assert.are.same({ { "k.cpp hip:gfx908:xnack- k" }, 0 }, { lines, status })
  end)

  it("checks what CMake writes, with nvcc #nvcc #slow", function()
    support.write(
      project .. "/CMakeLists.txt",
      [[
      cmake_minimum_required(VERSION 3.20)
      set(CMAKE_CUDA_COMPILER_FORCED ON)
      project(sample CUDA)
      add_library(sample OBJECT src/k.cu src/fused.cu)
      target_include_directories(sample PRIVATE "inc é" SYSTEM PRIVATE system)
      target_compile_definitions(sample PRIVATE FORCED=3 "NAME=\"a b\"")
      target_compile_options(sample PRIVATE -Xcompiler=-ffast-math --expt-relaxed-constexpr)
      set_source_files_properties(src/fused.cu PROPERTIES COMPILE_OPTIONS --ftz=true)]]
    )
    local settings = { "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CUDA_ARCHITECTURES=90" }
    local made = support.execute(
      { "cmake", "-B", "build", table.unpack(settings) },
      { cwd = project }
    )
    assert.are.equal(0, made.status, made.stderr)
    local lines, status = summary(support.read(LIST))
    assert.are.same(
      { { "k.cu cuda:sm_90 k", "fused.cu cuda:sm_90 denormals" }, 3 },
      { lines, status }
    )
  end)

  it("looks behind a script that wraps nvcc, as Debian's does #nvcc #slow", function()
    local wrapper = support.directory { nvcc = "#!/bin/sh\nexit 1\n" } .. "/nvcc"
    assert.are.equal(0, support.execute({ "chmod", "+x", wrapper }).status)
    local entries = { entry("fused.cu", wrapper .. " ../src/fused.cu") }
    assert.are.same({ "fused.cu cuda:sm_90 nil" }, (summary(entries)))
    local chosen = support.gpulua(
      { "build", "--compile-commands", "build" },
      { cwd = project, env = { GPULUA_NVCC = wrapper } }
    )
    assert.matches("is not nvcc itself", chosen.stderr)
  end)

  it("passes over host code, but fails what it cannot check", function()
    local host = {
      entry("k.cpp", "ccache g++ -ffast-math -I /opt/hipcc -c ../src/k.cpp"),
      entry("k.cpp", "clang++ -ffast-math @absent.modmap -c ../src/k.cpp"),
      entry("k.cpp", "nvcc --use_fast_math ../src/k.cu ../src/k.cpp"),
    }
    local result = check(host)
    assert.are.equal(2, result.status)
    assert.matches("has no entry with CUDA or HIP code", result.stderr)

    local _, status, records = summary {
      entry("k.cu", "clang++ -c ../src/k.cu"),
      entry("k.cpp", "mpicxx -x hip -c ../src/k.cpp"),
      entry("k.cu", "nvcc --options-file absent.rsp ../src/k.cu"),
      entry("k.cu", "nvcc 'open"),
      table.unpack(host),
    }
    assert.are.same({ 1, 4 }, { status, #records })
    for index, cause in ipairs { "by clang++", "by mpicxx", "absent.rsp", "no closing '" } do
      assert.matches(cause, records[index].error.message, 1, true)
    end
  end)

  it("names what is wrong with a list", function()
    for text, cause in pairs {
      [""] = "is not a JSON list",
      ['[{"file": "k.cu",\n'] = "is not a JSON list",
      ['{"file": "k.cu"}'] = "it is no list",
      ["[\0]\0"] = "save it as UTF-8",
      ["\xEF\xBB\xBF[\r\n]\r\n"] = "has no entry",
      ['[{"file": "k.cu", "directory": "/", "command": ""}]'] = "entry 1 of",
      ['[{"file": "k.cu", "command": "nvcc"}]'] = "entry 1 of",
      ['[{"file": "k.cu", "directory": "/", "arguments": ["nvcc", 1]}]'] = "entry 1 of",
    } do
      local result = check(text)
      assert.are.equal(2, result.status, text)
      assert.matches(cause, result.stderr, 1, true)
    end
    assert.matches(
      "cannot read absent",
      support.gpulua({ "build", "--compile-commands", "absent" }).stderr
    )
  end)
end)
