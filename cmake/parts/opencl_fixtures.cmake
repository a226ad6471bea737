# The OpenCL layer through which specs inject a driver's faults.
add_library(fixture_layer MODULE spec/fixtures/layer.c)
set_target_properties(fixture_layer PROPERTIES PREFIX "" OUTPUT_NAME layer
                      LIBRARY_OUTPUT_DIRECTORY fixtures)

# An application for `gpulua run`.
add_executable(fixture_application spec/fixtures/applications/opencl.c)
target_link_libraries(fixture_application PRIVATE PkgConfig::PLUMBING Threads::Threads)
set_target_properties(fixture_application PROPERTIES OUTPUT_NAME application
                      RUNTIME_OUTPUT_DIRECTORY fixtures)
