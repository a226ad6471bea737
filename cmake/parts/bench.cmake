# The bare C programs and the instruments of bench/run.lua. They share no code with gpulua.
add_executable(bench-bare-opencl bench/bare/opencl.c bench/bare/support.c)
target_link_libraries(bench-bare-opencl PRIVATE PkgConfig::PLUMBING)

add_executable(bench-bare-cuda bench/bare/cuda.c bench/bare/support.c)
target_link_libraries(bench-bare-cuda PRIVATE ${CMAKE_DL_LIBS})
add_library(bench-bare-cuda-module MODULE bench/bare/cuda.c bench/bare/support.c)
target_link_libraries(bench-bare-cuda-module PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bench-bare-cuda-module PROPERTIES PREFIX "" OUTPUT_NAME bench-bare-cuda)

add_executable(bench-bare-nvrtc bench/bare/nvrtc.c bench/bare/support.c)
target_link_libraries(bench-bare-nvrtc PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench-time bench/bare/time.c bench/bare/support.c)

# The sanitizers have a malloc of their own.
if(NOT GPULUA_SANITIZE)
  add_library(bench-allocations MODULE bench/bare/allocations.c)
  set_target_properties(bench-allocations PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
endif()
