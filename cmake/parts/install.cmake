# `cmake --install`, the .deb and the rock. The executable, the module and the library look for the
# worker, and for each other, beside their own real files; so all stay together and a prefix can move.

option(GPULUA_ROCK "Install in the layout that LuaRocks deploys" OFF)
set(programs gpulua gpulua-worker gpulua-relay gpulua-opencl gpulua-audit gpulua-rtc)
if(TARGET gpulua-check)
  list(APPEND programs gpulua-check)
endif()
set(data_dir "${CMAKE_INSTALL_DATADIR}/gpulua")

install(DIRECTORY lua/gpulua/types/ DESTINATION "${data_dir}/types" PATTERN internal EXCLUDE)
install(FILES packaging/gpulua.lua.in DESTINATION "${data_dir}/types" RENAME gpulua.lua)
install(DIRECTORY examples DESTINATION "${data_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
# The manual keeps the layout of the checkout, with all that it links to.
install(FILES README.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs examples include DESTINATION "${CMAKE_INSTALL_DOCDIR}")

if(GPULUA_ROCK)
  # LuaRocks copies bin/ and lib/ to two places and follows links, so each gets real files.
  install(TARGETS ${programs} DESTINATION bin)
  install(TARGETS ${programs} gpulua_module DESTINATION lib)
  return()
endif()

# Lua searches lib/lua/5.4 under /usr and /usr/local, whatever the system calls its library folder.
set(private_dir lib/gpulua)
install(TARGETS ${programs} gpulua_module DESTINATION ${private_dir})

function(gpulua_install_link name directory)
  cmake_path(RELATIVE_PATH private_dir BASE_DIRECTORY "${directory}" OUTPUT_VARIABLE way)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
  file(CREATE_LINK "${way}/${name}" "${PROJECT_BINARY_DIR}/links/${name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${name}" DESTINATION "${directory}")
endfunction()
gpulua_install_link(gpulua bin)
gpulua_install_link(gpulua.so lib/lua/5.4)
gpulua_install_link(libgpulua.so lib)
gpulua_install_link(libgpulua.so.0 lib)

include(CMakePackageConfigHelpers)
install(DIRECTORY include/gpulua DESTINATION include)
install(TARGETS gpulua_library EXPORT gpulua DESTINATION ${private_dir} INCLUDES DESTINATION include)
install(EXPORT gpulua NAMESPACE gpulua:: FILE gpuluaConfig.cmake DESTINATION lib/cmake/gpulua)
write_basic_package_version_file(gpuluaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/gpuluaConfigVersion.cmake" DESTINATION lib/cmake/gpulua)
configure_file(packaging/gpulua.pc.in gpulua.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gpulua.pc" DESTINATION lib/pkgconfig)

configure_file(packaging/gpulua.1.in gpulua.1 @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gpulua.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

# argparse writes each completion from the commands' own definitions.
function(gpulua_install_completion shell directory name)
  set(file "${PROJECT_BINARY_DIR}/completion.${shell}")
  install(CODE "
    execute_process(
      COMMAND \"$<TARGET_FILE:gpulua>\" -e
              \"print(require('gpulua.commands').parser():get_${shell}_complete())\"
      OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
    file(REMOVE \"${file}\")
    file(WRITE \"${file}\" \"\${script}\")")
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${directory}" RENAME ${name})
endfunction()
gpulua_install_completion(bash bash-completion/completions gpulua)
gpulua_install_completion(zsh zsh/vendor-completions _gpulua)
gpulua_install_completion(fish fish/vendor_completions.d gpulua.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gpulua project")
set(CPACK_PACKAGE_DESCRIPTION
    "gpulua builds, runs and studies OpenCL, HIP and CUDA kernels from scripts, a\n\
REPL and specs. It keeps their arithmetic as written, and compiles each once.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "lua-argparse, lua-dkjson, lua-filesystem, lua-penlight, libzip4, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lua5.4, lua-busted")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libamdhip64-dev, libamd-comgr-dev, oclgrind")
include(CPack)
