# The hooks of `gpulua run`. Each is a module beside the executable.

# What they share. As an archive it exports nothing from a hook, not even the compile library.
gpulua_sources(intercept_sources intercept intercept/capture compile/library)
add_library(gpulua_intercept STATIC ${intercept_sources})
target_include_directories(gpulua_intercept PUBLIC include)
target_link_libraries(gpulua_intercept PUBLIC gpulua_core)

gpulua_sources(layer_sources intercept/opencl intercept/opencl/*)
add_library(gpulua-opencl MODULE ${layer_sources})
# It passes on calls of every version of OpenCL.
target_compile_options(gpulua-opencl PRIVATE -UCL_TARGET_OPENCL_VERSION
                       -DCL_TARGET_OPENCL_VERSION=300)
target_link_libraries(gpulua-opencl PRIVATE gpulua_intercept)
target_link_options(gpulua-opencl PRIVATE -Wl,-z,nodelete)
set_target_properties(gpulua-opencl PROPERTIES PREFIX "")
add_dependencies(gpulua gpulua-opencl)

gpulua_sources(rtc_sources intercept/rtc)
add_library(gpulua-rtc MODULE ${rtc_sources})
target_link_libraries(gpulua-rtc PRIVATE gpulua_intercept)
target_link_options(gpulua-rtc PRIVATE -Wl,-z,nodelete)

# The loader gives it a namespace of its own, where no sanitizer can run.
gpulua_sources(audit_sources intercept/rtc/audit)
add_library(gpulua-audit MODULE ${audit_sources})
target_compile_options(gpulua-audit PRIVATE -fno-sanitize=all)
target_link_options(gpulua-audit PRIVATE -fno-sanitize=all)
set_target_properties(gpulua-rtc gpulua-audit PROPERTIES PREFIX "")
add_dependencies(gpulua gpulua-rtc gpulua-audit)
