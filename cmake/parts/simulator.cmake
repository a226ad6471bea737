# The plug-in with which gpu.check follows a kernel through Oclgrind. It is left out where the
# headers of Oclgrind or LLVM are missing.

file(GLOB llvm_prefixes /usr/lib/llvm-*)
find_path(LLVM_C_HEADERS llvm-c/Core.h PATHS ${llvm_prefixes} PATH_SUFFIXES include)
find_path(OCLGRIND_HEADERS oclgrind/Plugin.h)
find_library(OCLGRIND_LIBRARY oclgrind)
if(NOT LLVM_C_HEADERS OR NOT OCLGRIND_HEADERS OR NOT OCLGRIND_LIBRARY)
  message(STATUS "gpu.check will not run OpenCL: that needs liboclgrind-dev and llvm-dev")
  return()
endif()

gpulua_sources(simulator_sources simulator bind/simulator)
add_library(gpulua-check MODULE ${simulator_sources} src/simulator/oclgrind.cc
            src/base/clock.c src/base/memory.c src/base/text.c)
target_include_directories(gpulua-check SYSTEM PRIVATE ${LLVM_C_HEADERS} ${OCLGRIND_HEADERS})
file(REAL_PATH ${OCLGRIND_LIBRARY} oclgrind_file)
cmake_path(GET oclgrind_file FILENAME oclgrind_file)
target_compile_definitions(gpulua-check PRIVATE OCLGRIND_LIBRARY="${oclgrind_file}")
# Oclgrind's errors are exceptions, which pass through the plug-in. Its header picks this version.
target_compile_options(gpulua-check PRIVATE -fexceptions -ffunction-sections
                       -UCL_TARGET_OPENCL_VERSION)
# The process that loads it already has the functions of Oclgrind and LLVM.
target_link_libraries(gpulua-check PRIVATE PkgConfig::LUA stdc++ ${CMAKE_DL_LIBS} m)
target_link_options(gpulua-check PRIVATE -Wl,-z,nodelete -Wl,--gc-sections)
set_target_properties(gpulua-check PROPERTIES PREFIX "")
add_dependencies(gpulua gpulua-check)
