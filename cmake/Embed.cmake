# Turns everything under lua/ into one C file, so that gpulua needs no Lua files of its own.
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/lua"
     "${PROJECT_SOURCE_DIR}/lua/*")
list(TRANSFORM embedded_files PREPEND "${PROJECT_SOURCE_DIR}/lua/" OUTPUT_VARIABLE embedded_paths)
set(GPULUA_EMBEDDED_SOURCE "${PROJECT_BINARY_DIR}/embedded_files.c")
add_custom_command(
  OUTPUT "${GPULUA_EMBEDDED_SOURCE}"
  COMMAND ${LUA_EXECUTABLE} "${PROJECT_SOURCE_DIR}/cmake/embed.lua" "${GPULUA_EMBEDDED_SOURCE}"
          ${embedded_files}
  DEPENDS ${embedded_paths} "${PROJECT_SOURCE_DIR}/cmake/embed.lua"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/lua"
  COMMENT "Embedding lua/"
  VERBATIM)
