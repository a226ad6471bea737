# Libraries that the specs of the workers load.
foreach(name fork mapping noexec pauses unwatched)
  add_library(fixture_${name} MODULE spec/fixtures/${name}.c)
  target_include_directories(fixture_${name} PRIVATE ${LUA_INCLUDE_DIRS})
  set_target_properties(fixture_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY fixtures)
endforeach()
