// What the bare programs share. Any failure ends the program with a message.
#ifndef GPULUA_BENCH_SUPPORT_H
#define GPULUA_BENCH_SUPPORT_H

#include <stddef.h>

// A driver's call, which gives 0 for success.
#define CHECK(call) check_status(call, #call)

_Noreturn void fail(const char *what, const char *why);
void check_status(int status, const char *call);
double now(void);
int read_count(const char *word);
// The bytes end with a NUL that `size` does not count.
char *read_file(const char *path, size_t *size);
// Prints a figure for bench/run.lua, which takes the median of those with one name.
void report(const char *name, double value);
// Runs `work` once to warm up, then reports the seconds of each trial, divided by `units`.
void report_trials(const char *name, int trials, int units, void (*work)(int units));

#endif
