# A stand-in for each vendor's driver, through which specs inject a GPU and its faults.
foreach(library cuda.so.1 amdhip64.so.5)
  string(REGEX REPLACE "\\..*" "" name ${library})
  string(REGEX REPLACE ".*\\." "" version ${library})
  add_library(fixture_${name} SHARED spec/fixtures/faulty_gpu.c)
  set_target_properties(fixture_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY fixtures/${name} C_VISIBILITY_PRESET default)
  target_compile_options(fixture_${name} PRIVATE -fno-sanitize=all -Wno-missing-prototypes)
  target_link_options(fixture_${name} PRIVATE -fno-sanitize=all)
endforeach()
target_compile_definitions(fixture_amdhip64 PRIVATE FOR_HIP)

add_library(fixture_other_context MODULE spec/fixtures/other_context.c)
set_target_properties(fixture_other_context PROPERTIES PREFIX "" OUTPUT_NAME other_context
                      LIBRARY_OUTPUT_DIRECTORY fixtures C_VISIBILITY_PRESET default)
target_compile_options(fixture_other_context PRIVATE -Wno-missing-prototypes)
target_link_libraries(fixture_other_context PRIVATE ${CMAKE_DL_LIBS})
