# The OpenCL application whose launches the specs capture.
add_executable(captured spec/fixtures/captured.c)
target_link_libraries(captured PRIVATE gpulua::dependencies)
set_target_properties(captured PROPERTIES RUNTIME_OUTPUT_DIRECTORY fixtures)
