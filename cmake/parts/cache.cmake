# Fills a cache with made-up entries, for bench/cache_scale.lua and the specs.
add_executable(bench-cache-fill bench/cache_fill.c)
target_link_libraries(bench-cache-fill PRIVATE gpulua_core)

# Shares a cache's directory between threads and across a fork, for the specs.
add_executable(fixture-shared-cache spec/fixtures/shared_cache.c)
target_link_libraries(fixture-shared-cache PRIVATE gpulua_core)
