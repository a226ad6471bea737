# The repairs, as a Lua module for the specs.
add_library(fixture_repairs MODULE spec/fixtures/repairs.c)
target_include_directories(fixture_repairs PRIVATE ${LUA_INCLUDE_DIRS})
target_link_libraries(fixture_repairs PRIVATE gpulua_core)
set_target_properties(fixture_repairs PROPERTIES PREFIX "" OUTPUT_NAME repairs
                      LIBRARY_OUTPUT_DIRECTORY fixtures)

# The executable, with one rule that has no evidence. It lies beside the worker, which it needs.
add_executable(gpulua-new-rule ${host_sources} spec/fixtures/new_rule.c)
target_link_libraries(gpulua-new-rule PRIVATE gpulua_bind PkgConfig::LUA PkgConfig::EDIT)
target_link_options(gpulua-new-rule PRIVATE -Wl,--wrap=evidence_mechanism)

# What AMD's OpenCL driver does to compile a program.
add_executable(amd-opencl spec/fixtures/amd_opencl.c)
target_link_libraries(amd-opencl PRIVATE gpulua_core)
set_target_properties(amd-opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY fixtures)

add_executable(gpulua-first-release ${host_sources} spec/fixtures/first_release.c)
target_link_libraries(gpulua-first-release PRIVATE gpulua_bind PkgConfig::LUA PkgConfig::EDIT)
target_link_options(gpulua-first-release PRIVATE -Wl,--wrap=entry_make)
