# The hooks of `gpulua run`. Each is a module beside the executable.

# What they share. As an archive it exports nothing from a hook, not even the compile library.
gpulua_sources(intercept_sources intercept intercept/capture compile/library)
add_library(gpulua_intercept STATIC ${intercept_sources})
target_include_directories(gpulua_intercept PUBLIC include)
target_link_libraries(gpulua_intercept PUBLIC gpulua_core)
