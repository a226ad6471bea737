cmake_minimum_required(VERSION 3.20)
project(gpulua VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "GPU kernels from Lua under an IEEE floating-point policy")

option(GPULUA_WERROR "Treat compiler warnings as errors" OFF)
option(GPULUA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

# Host arithmetic is the reference that kernels are compared with, so it must not contract either.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -ffp-contract=off
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120
                        GPULUA_VERSION="${PROJECT_VERSION}")
include_directories(src)
add_link_options(-Wl,--as-needed)
if(GPULUA_WERROR)
  add_compile_options(-Werror)
endif()
if(GPULUA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

function(gpulua_sources variable)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/src/")
  list(TRANSFORM ARGN APPEND "/*.c")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Everything below the Lua bindings.
gpulua_sources(core_sources base data data/* fpguard fpguard/* backends backends/* cache cache/*
               compile compile/choice compile/source compile/artifact compile/launcher
               runtime runtime/*)
gpulua_embed(embedded_kernels kernels)
add_library(gpulua_core STATIC ${core_sources} src/cache/local/store.cc ${embedded_kernels})
target_link_libraries(gpulua_core PUBLIC gpulua::dependencies)

gpulua_sources(bind_sources bind bind/*)
# That binding is a part of the plug-in in cmake/parts/simulator.cmake.
list(FILTER bind_sources EXCLUDE REGEX "/src/bind/simulator/[^/]*$")
gpulua_embed(embedded_lua lua)
add_library(gpulua_bind OBJECT ${bind_sources} ${embedded_lua})
target_include_directories(gpulua_bind PUBLIC ${LUA_INCLUDE_DIRS})
target_link_libraries(gpulua_bind PUBLIC gpulua_core)

gpulua_sources(worker_sources compile/worker)
add_executable(gpulua-worker ${worker_sources})
target_link_libraries(gpulua-worker PRIVATE gpulua_core)
# The compilers that it loads must find its open() and stat() before the C library's.
set_target_properties(gpulua-worker PROPERTIES ENABLE_EXPORTS ON)

# It is loaded into nvcc's and hipcc's processes, which have no sanitizer.
add_library(gpulua-relay MODULE src/compile/relay/relay.c src/compile/worker/interpose.c)
target_include_directories(gpulua-relay PRIVATE
                           $<TARGET_PROPERTY:gpulua_core,INCLUDE_DIRECTORIES>)
target_compile_definitions(gpulua-relay PRIVATE watch_redirect=relay_redirect)
target_compile_options(gpulua-relay PRIVATE -fno-sanitize=all)
target_link_options(gpulua-relay PRIVATE -fno-sanitize=all)
set_target_properties(gpulua-relay PROPERTIES PREFIX "")
add_dependencies(gpulua-worker gpulua-relay)

gpulua_sources(host_sources host)
add_executable(gpulua ${host_sources} lua.o)
target_link_libraries(gpulua PRIVATE gpulua_bind PkgConfig::EDIT)
set_target_properties(gpulua PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(gpulua gpulua-worker)

# The module takes Lua's functions from the interpreter that loads it.
add_library(gpulua_module MODULE)
target_link_libraries(gpulua_module PRIVATE gpulua_bind)
set_target_properties(gpulua_module PROPERTIES OUTPUT_NAME gpulua PREFIX "")
# Drivers and the cache leave threads and exit handlers behind, so lua_close must not unload it.
target_link_options(gpulua_module PRIVATE -Wl,-z,nodelete)
add_dependencies(gpulua_module gpulua-worker)

gpulua_sources(library_sources compile/library)
add_library(gpulua_library SHARED ${library_sources})
target_include_directories(gpulua_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gpulua_library PRIVATE gpulua_core)
target_link_options(gpulua_library PRIVATE -Wl,-z,nodelete)
set_target_properties(gpulua_library PROPERTIES OUTPUT_NAME gpulua EXPORT_NAME gpulua SOVERSION 0)
add_dependencies(gpulua_library gpulua)

# Optional parts add their own targets: test fixtures, benchmarks, fuzzers and packages.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
list(FILTER parts EXCLUDE REGEX "/install.cmake$")
foreach(part IN LISTS parts)
  include(${part})
endforeach()
include(cmake/parts/install.cmake)
