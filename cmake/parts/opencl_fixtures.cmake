# The OpenCL layer through which specs inject a driver's faults.
add_library(fixture_layer MODULE spec/fixtures/layer.c)
set_target_properties(fixture_layer PROPERTIES PREFIX "" OUTPUT_NAME layer
                      LIBRARY_OUTPUT_DIRECTORY fixtures)
