rockspec_format = "3.0"
package = "gpulua"
version = "scm-1"

-- `luarocks make` builds the checkout that it runs in, and ignores this. For `luarocks install`,
-- `luarocks new_version gpulua-scm-1.rockspec scm-2 git+URL` writes a copy with a real address.
source = { url = "git+file://." }

description = {
  summary = "GPU kernels from Lua under an IEEE floating-point policy",
  detailed = [[
    gpulua builds, runs and studies OpenCL, HIP and CUDA kernels from scripts, a REPL and specs.
    It keeps their arithmetic as written, and compiles each once.
  ]],
  license = "MIT",
}

supported_platforms = { "linux" }

dependencies = { "lua >= 5.4, < 5.5", "argparse >= 0.7", "dkjson", "luafilesystem", "penlight" }

build = {
  type = "cmake",
  variables = { CMAKE_BUILD_TYPE = "Release", CMAKE_INSTALL_PREFIX = "$(PREFIX)", GPULUA_ROCK = "ON" },
  copy_directories = {},
}
