# Fills a cache with made-up entries, for bench/cache_scale.lua and the specs.
add_executable(bench-cache-fill bench/cache_fill.c)
target_link_libraries(bench-cache-fill PRIVATE gpulua_core)
