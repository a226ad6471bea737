# Turns everything under a folder into one C file, which defines the list embedded_FOLDER, so that
# gpulua needs no Lua or kernel files of its own. Sets `variable` to that file.
function(gpulua_embed variable folder)
  set(directory "${PROJECT_SOURCE_DIR}/${folder}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/embed.lua")
  set(output "${PROJECT_BINARY_DIR}/embedded_${folder}.c")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*")
  list(TRANSFORM files PREPEND "${directory}/" OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ${LUA_EXECUTABLE} "${script}" "${output}" embedded_${folder} ${files}
    DEPENDS ${paths} "${script}"
    WORKING_DIRECTORY "${directory}"
    COMMENT "Embedding ${folder}/"
    VERBATIM)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()
