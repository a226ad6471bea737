# fuzz/NAME.c becomes the libFuzzer executable fuzz-NAME. scripts/fuzz builds and runs them.
option(GPULUA_FUZZ "Build the fuzz targets, which needs Clang" OFF)

file(GLOB fuzz_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/fuzz/*.c")

if(NOT GPULUA_FUZZ)
  # An ordinary build still compiles them, so that they keep up with the code and get linted.
  add_library(gpulua_fuzz_targets OBJECT ${fuzz_sources})
  target_link_libraries(gpulua_fuzz_targets PRIVATE gpulua_core)
  return()
endif()

if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "GPULUA_FUZZ needs Clang: add -DCMAKE_C_COMPILER=clang")
endif()
# No target reaches the one C++ file, whose compiler need not be Clang.
target_compile_options(gpulua_core PUBLIC
                       "$<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link,address,undefined>"
                       -fno-sanitize-recover=all -fno-omit-frame-pointer)
target_link_options(gpulua_core PUBLIC -fsanitize=address,undefined)
# Clang's sanitizers come in an archive, and the C library must see their malloc.
get_target_property(link_options gpulua::dependencies INTERFACE_LINK_OPTIONS)
list(FILTER link_options EXCLUDE REGEX exclude-libs)
set_target_properties(gpulua::dependencies PROPERTIES INTERFACE_LINK_OPTIONS "${link_options}")
foreach(source IN LISTS fuzz_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(fuzz-${name} "${source}")
  target_link_libraries(fuzz-${name} PRIVATE gpulua_core)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
