find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(PLUMBING REQUIRED IMPORTED_TARGET libelf libsodium libxxhash hiredis jansson OpenCL)
find_program(LUA_EXECUTABLE lua5.4 REQUIRED)

# LevelDB and its C++ runtime are linked statically and hidden. A process that had already loaded
# the system's libstdc++ could not load a driver that brings a newer one, as Intel's does.
find_library(LEVELDB_ARCHIVE libleveldb.a REQUIRED)
find_library(SNAPPY_ARCHIVE libsnappy.a REQUIRED)
# So the C compiler does every link, although one file is C++.
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

# The executable has Lua inside, as lua5.4 does, since a launch makes some 30 calls of it. All of it
# becomes one object, which --exclude-libs does not hide from the C modules that scripts load.
find_library(LUA_ARCHIVE NAMES liblua5.4.a liblua.a HINTS ${LUA_LIBDIR} REQUIRED)
add_custom_command(OUTPUT lua.o DEPENDS ${LUA_ARCHIVE}
                   COMMAND ${CMAKE_LINKER} -r --whole-archive ${LUA_ARCHIVE} -o lua.o)

# libzip is loaded at the first .npz file, by the name that linking it would record.
pkg_check_modules(ZIP REQUIRED libzip>=1.7)
file(REAL_PATH ${ZIP_LIBDIR}/libzip.so zip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" zip_soname ${zip_file})
set_source_files_properties(src/data/files/libzip.c PROPERTIES
                            COMPILE_DEFINITIONS LIBZIP_SONAME="${zip_soname}")

add_library(gpulua::dependencies INTERFACE IMPORTED)
target_link_libraries(gpulua::dependencies INTERFACE
  ${LEVELDB_ARCHIVE} ${SNAPPY_ARCHIVE} -l:libstdc++.a
  PkgConfig::PLUMBING Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(gpulua::dependencies INTERFACE
  -static-libgcc -Wl,--exclude-libs,ALL -Wl,--gc-sections)

# OpenCL has no call that names a status, so the names come from its headers.
find_path(OPENCL_HEADERS CL/cl.h HINTS ${PLUMBING_INCLUDE_DIRS} REQUIRED)
file(STRINGS ${OPENCL_HEADERS}/CL/cl.h statuses REGEX "^#define CL_[A-Z_]+ +-[0-9]+")
list(FILTER statuses EXCLUDE REGEX "CL_BUILD_(NONE|ERROR|IN_PROGRESS)")
list(TRANSFORM statuses REPLACE "^#define ([A-Z_]+) +(-[0-9]+).*" "{\\2, \"\\1\"},")
list(JOIN statuses "\n" statuses)
file(CONFIGURE OUTPUT generated/opencl_statuses.inc CONTENT "${statuses}\n")
target_include_directories(gpulua::dependencies INTERFACE ${PROJECT_BINARY_DIR}/generated)
