# The program through which the specs call the C library.
add_executable(fixture_library spec/fixtures/library.c)
target_link_libraries(fixture_library PRIVATE gpulua_library Threads::Threads)
set_target_properties(fixture_library PROPERTIES OUTPUT_NAME library
                      RUNTIME_OUTPUT_DIRECTORY fixtures)

# The same with all of the library under ThreadSanitizer. Its spec builds it. It lies beside the
# worker, where the library looks for that.
add_executable(library-tsan EXCLUDE_FROM_ALL spec/fixtures/library.c ${library_sources}
               $<TARGET_PROPERTY:gpulua_core,SOURCES>)
target_include_directories(library-tsan PRIVATE include)
target_compile_options(library-tsan PRIVATE -fsanitize=thread -O1)
target_link_libraries(library-tsan PRIVATE gpulua::dependencies -fsanitize=thread)
set_target_properties(library-tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The example is built here too, so that the linters see it.
add_library(example_c OBJECT examples/c/multiply_add.c)
target_link_libraries(example_c PRIVATE gpulua_library)

# Several sessions of the C library in one process.
add_executable(fixture_sessions spec/fixtures/sessions.c)
target_link_libraries(fixture_sessions PRIVATE gpulua_library Threads::Threads)
set_target_properties(fixture_sessions PROPERTIES OUTPUT_NAME sessions
                      RUNTIME_OUTPUT_DIRECTORY fixtures)
