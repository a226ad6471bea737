# The programs that make the math library's tables and check it. Only they need MPFR.
find_library(MPFR_LIBRARY mpfr)
if(MPFR_LIBRARY)
  add_executable(math-tables scripts/math/tables.c scripts/math/fit.c)
  target_link_libraries(math-tables PRIVATE ${MPFR_LIBRARY} m)

  add_executable(math-atan2-search scripts/math/atan2_search.c)
  target_link_libraries(math-atan2-search PRIVATE ${MPFR_LIBRARY} m)

  add_executable(math-check scripts/math/check.c scripts/math/inputs.c scripts/math/subjects.c)
  target_include_directories(math-check PRIVATE kernels/math)
  target_link_libraries(math-check PRIVATE ${MPFR_LIBRARY} m)
endif()
