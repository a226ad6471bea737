// Compares the math library, compiled for the host, with MPFR. It prints a line for each function
// and precision, and fails if a result is wrong or an approximation is outside its bound.

#include "subjects.h"

#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: math-check [OPTION...] [FUNCTION...]\n"
    "  --random N    random inputs, beside the special values; by default 1000\n"
    "  --slow N      also force the slow paths on for one input in N; by default 10\n"
    "  --seed N      by default 1\n"
    "  --hard DIR    also the inputs in DIR/FUNCTION-f32.npy and DIR/FUNCTION-f64.npy\n"
    "  --libm        check the C library instead, as a control\n"
    "  --write DIR   check nothing, but write rows of 3 words to DIR/FUNCTION-f32 and -f64:\n"
    "                the bits of x and y as doubles, and those of the result\n"
    "  --judge FILE  check only the f32 results in FILE, which holds floats x, result\n"
    "  --list        print the functions\n";

static struct {
  uint64_t random, slow, seed;
  const char *hard, *write, *judge;
  bool libm, list;
} options = {.random = 1000, .slow = 10, .seed = 1};

typedef struct {
  const Subject *subject;
  bool is_f32;
  FILE *written;
  uint64_t inputs, hard, forced, wrong, ordinary, undecided;
  double worst_estimate, worst_near; // As shares of their bounds.
  double worst_wide;                 // A relative error.
} Run;

static FILE *open_or_exit(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (!file) {
    perror(path);
    exit(2);
  }
  return file;
}

// Rounds to odd, so that rounding again to either precision is right.
static void evaluate_exactly(const Subject *subject, Input input, mpfr_ptr result) {
  MPFR_DECL_INIT(x, 53);
  MPFR_DECL_INIT(y, 53);
  MPFR_DECL_INIT(truncated, 126);
  mpfr_set_d(x, input.x, MPFR_RNDN);
  mpfr_set_d(y, input.y, MPFR_RNDN);
  int is_inexact = subject->exact(truncated, x, y, MPFR_RNDZ);
  mpfr_set(result, truncated, MPFR_RNDN);
  if (is_inexact && mpfr_regular_p(result))
    (mpfr_signbit(result) ? mpfr_nextbelow : mpfr_nextabove)(result);
}

static uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static bool is_right(const Run *run, double result, mpfr_srcptr exact) {
  if (mpfr_nan_p(exact))
    return options.libm ? isnan(result) : bits_of(result) == 0x7ff8000000000000;
  if (run->is_f32)
    return bits_of(result) == bits_of(mpfr_get_flt(exact, MPFR_RNDN));
  if (!strstr(run->subject->name, "gamma"))
    return bits_of(result) == bits_of(mpfr_get_d(exact, MPFR_RNDN));
  return bits_of(result) == bits_of(mpfr_get_d(exact, MPFR_RNDD)) ||
         bits_of(result) == bits_of(mpfr_get_d(exact, MPFR_RNDU));
}

static void report(Run *run, Input input, const char *what, double value, double expected) {
  if (run->wrong++ < 5)
    printf("%s f%d (%a, %a)%s: %s %a, not %a\n", run->subject->name, run->is_f32 ? 32 : 64, input.x,
           input.y, forced_slow ? " on a slow path" : "", what, value, expected);
}

static void judge(Run *run, Input input, double result, mpfr_srcptr exact) {
  if (!is_right(run, result, exact))
    report(run, input, "gives", result,
           run->is_f32 ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN));
}

static void measure(Run *run, Input input, const Observation *seen, mpfr_srcptr exact) {
  if (seen->error == 0)
    return;
  MPFR_DECL_INIT(difference, 128);
  mpfr_mul_2si(difference, exact, -seen->scale, MPFR_RNDN);
  // A function may apply its sign afterwards.
  mpfr_setsign(difference, difference, signbit(seen->hi), MPFR_RNDN);
  mpfr_sub_d(difference, difference, seen->hi, MPFR_RNDN);
  mpfr_sub_d(difference, difference, seen->lo, MPFR_RNDN);
  double error = fabs(mpfr_get_d(difference, MPFR_RNDN)), share = error / seen->error;
  bool is_estimate = seen->lo == 0 && seen->error >= 0x1p-45 * fabs(seen->hi);
  double *worst = is_estimate ? &run->worst_estimate : &run->worst_near;
  *worst = fmax(*worst, share);
  if (!(share >= 0 && share <= 1))
    report(run, input, "has an error of", error, seen->error);
}

// Right results would not show that the last step has lost half of its bits. lgamma needs few
// of them, and sincos rounds its cosine last.
static void measure_wide(Run *run, Input input) {
  const char *name = run->subject->name;
  if (!wide_observation.is_set || strcmp(name, "lgamma") == 0 || strcmp(name, "sincos_sin") == 0)
    return;
  MPFR_DECL_INIT(x, 53);
  MPFR_DECL_INIT(y, 53);
  MPFR_DECL_INIT(exact, 256);
  MPFR_DECL_INIT(seen, 256);
  mpfr_set_d(x, input.x, MPFR_RNDN);
  mpfr_set_d(y, input.y, MPFR_RNDN);
  run->subject->exact(exact, x, y, MPFR_RNDN);
  mpfr_set_zero(seen, 1);
  for (int i = 0; i < 8; i++) {
    mpfr_add_ui(seen, seen, wide_observation.limbs[i], MPFR_RNDN);
    mpfr_mul_2si(seen, seen, -32, MPFR_RNDN);
  }
  mpfr_mul_2si(seen, seen, wide_observation.exponent, MPFR_RNDN);
  if (mpfr_cmpabs(seen, exact) == 0)
    return;
  mpfr_div(seen, seen, exact, MPFR_RNDN);
  mpfr_abs(seen, seen, MPFR_RNDN);
  mpfr_sub_ui(seen, seen, 1, MPFR_RNDN);
  // atan2 moves a tiny angle off a false tie.
  bool is_moved = strcmp(name, "atan2") == 0 && wide_observation.exponent < -90;
  double bound = strcmp(name, "erfc") == 0 ? 0x1p-170 : is_moved ? 0x1p-179 : 0x1p-200;
  double error = fabs(mpfr_get_d(seen, MPFR_RNDN));
  run->worst_wide = fmax(run->worst_wide, is_moved ? 0 : error);
  if (!(error <= bound))
    report(run, input, "has in its last step an error of", error, bound);
}

static void check(Run *run, Input input, bool is_ordinary) {
  Evaluate *evaluate = run->is_f32 ? run->subject->f32 : run->subject->f64;
  run->inputs++;
  if (run->written) {
    double result = evaluate(input.x, input.y);
    uint64_t row[] = {bits_of(input.x), bits_of(input.y), bits_of(result)};
    if (run->is_f32)
      row[2] = (union {
                 float value;
                 uint32_t bits;
               }){(float)result}
                   .bits;
    fwrite(row, sizeof row, 1, run->written);
    return;
  }
  MPFR_DECL_INIT(exact, 128);
  evaluate_exactly(run->subject, input, exact);
  if (options.libm) {
    judge(run, input, run->subject->libm(input.x), exact);
    return;
  }
  // Hashing keeps the sample from falling on one kind of input.
  bool forces = options.slow && (run->inputs * 0x9e3779b97f4a7c15 >> 32) % options.slow == 0;
  run->forced += forces;
  for (forced_slow = forces ? 1 + run->is_f32 : 0; forced_slow >= 0; forced_slow--) {
    observation_count = 0;
    wide_observation.is_set = false;
    judge(run, input, evaluate(input.x, input.y), exact);
    for (size_t i = 0; i < observation_count; i++)
      measure(run, input, &observations[i], exact);
    measure_wide(run, input);
  }
  forced_slow = 0;
  const Observation *last = observations;
  if (is_ordinary && observation_count > 0 && last->error != 0) {
    run->ordinary++;
    run->undecided +=
        run->is_f32 ? observation_count > 1
                    : last->hi + (last->lo - last->error) != last->hi + (last->lo + last->error);
  }
}

// The file has a row for each argument, in version 1 of the format.
static void check_hard_cases(Run *run) {
  char path[4096];
  const char *name = run->subject->name;
  name = strncmp(name, "sincos_", 7) == 0 ? name + 7 : strcmp(name, "powr") == 0 ? "pow" : name;
  snprintf(path, sizeof path, "%s/%s-f%d.npy", options.hard, name, run->is_f32 ? 32 : 64);
  FILE *file = fopen(path, "rb");
  if (!file)
    return;
  static unsigned char bytes[1 << 26];
  size_t size = fread(bytes, 1, sizeof bytes, file), start = 10 + bytes[8] + 256U * bytes[9];
  fclose(file);
  const char *header = (const char *)bytes + 10;
  if (size < start || size == sizeof bytes || memcmp(bytes, "\x93NUMPY\1", 7) != 0 ||
      !memmem(header, start - 10, run->is_f32 ? "<f4" : "<f8", 3) ||
      !memmem(header, start - 10, "False", 5)) {
    fprintf(stderr, "%s: expected up to 64 MiB of that type, in C order\n", path);
    exit(2);
  }
  size_t rows = run->subject->arguments == ONE_ARGUMENT ? 1 : 2, width = run->is_f32 ? 4 : 8;
  run->hard = (size - start) / width / rows;
  for (size_t i = 0; i < run->hard; i++) {
    double values[2] = {0, 0};
    for (size_t row = 0; row < rows; row++) {
      float narrow = 0;
      memcpy(run->is_f32 ? (void *)&narrow : (void *)&values[row],
             bytes + start + (row * run->hard + i) * width, width);
      values[row] = run->is_f32 ? narrow : values[row];
    }
    check(run, (Input){values[0], values[1]}, false);
  }
}

static void judge_file(Run *run) {
  FILE *file = open_or_exit(options.judge, "rb");
  MPFR_DECL_INIT(exact, 128);
  for (float row[2]; fread(row, sizeof row, 1, file) == 1; run->inputs++) {
    evaluate_exactly(run->subject, (Input){row[0], 0}, exact);
    judge(run, (Input){row[0], 0}, row[1], exact);
  }
  fclose(file);
}

static void check_all(Run *run) {
  const Subject *subject = run->subject;
  for (size_t i = 0; i < special_count(subject); i++)
    check(run, special_input(subject, run->is_f32, i), false);
  if (options.hard)
    check_hard_cases(run);
  for (uint64_t i = 0; i < options.random; i++)
    check(run, random_input(subject, run->is_f32, options.seed, i), i % INPUT_KINDS == 0);
}

static bool run_subject(const Subject *subject, bool is_f32) {
  Run run = {.subject = subject, .is_f32 = is_f32};
  if (options.write) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-f%d", options.write, subject->name, is_f32 ? 32 : 64);
    run.written = open_or_exit(path, "wb");
    check_all(&run);
    return fclose(run.written) == 0;
  }
  (options.judge ? judge_file : check_all)(&run);
  printf("%-10s f%d %8lu inputs, %4lu hard, %7lu forced slow, %lu wrong", subject->name,
         is_f32 ? 32 : 64, run.inputs, run.hard, run.forced, run.wrong);
  if (run.ordinary)
    printf("; worst shares of the bounds %.2f and %.2f; %lu of %lu ordinary inputs undecided",
           run.worst_estimate, run.worst_near, run.undecided, run.ordinary);
  if (run.worst_wide > 0)
    printf("; last step within 2^%.0f", ceil(log2(run.worst_wide)));
  printf("\n");
  fflush(stdout);
  return run.wrong == 0;
}

static uint64_t number(const char *text) {
  char *end;
  uint64_t value = strtoull(text, &end, 10);
  if (*text < '0' || *text > '9' || *end) {
    fprintf(stderr, "math-check: %s is not a whole number\n", text);
    exit(2);
  }
  return value;
}

static int is_hard_file(const struct dirent *file) {
  return strstr(file->d_name, ".npy") != NULL;
}

// Some functions have no file, but a folder with none at all is a mistake.
static void require_hard_cases(void) {
  struct dirent **files;
  int count = scandir(options.hard, &files, is_hard_file, NULL);
  if (count <= 0) {
    fprintf(stderr, "%s: %s\n", options.hard, count < 0 ? strerror(errno) : "has no .npy file");
    exit(2);
  }
  while (count > 0)
    free(files[--count]);
  free((void *)files);
}

static void read_options(int count, char **words) {
  static const struct option known[] = {{"random", required_argument, NULL, 'r'},
                                        {"slow", required_argument, NULL, 's'},
                                        {"seed", required_argument, NULL, 'e'},
                                        {"hard", required_argument, NULL, 'h'},
                                        {"write", required_argument, NULL, 'w'},
                                        {"judge", required_argument, NULL, 'j'},
                                        {"libm", no_argument, NULL, 'm'},
                                        {"list", no_argument, NULL, 'l'},
                                        {NULL, 0, NULL, 0}};
  for (int letter; (letter = getopt_long(count, words, "", known, NULL)) != -1;) {
    if (letter == '?') {
      fputs(usage, stderr);
      exit(2);
    }
    if (strchr("rse", letter))
      *(letter == 'r'   ? &options.random
        : letter == 's' ? &options.slow
                        : &options.seed) = number(optarg);
    else if (strchr("hwj", letter))
      *(letter == 'h' ? &options.hard : letter == 'w' ? &options.write : &options.judge) = optarg;
    else
      *(letter == 'm' ? &options.libm : &options.list) = true;
  }
  if (options.hard)
    require_hard_cases();
}

static bool run_both(const Subject *subject) {
  if (options.list)
    return puts(subject->name) >= 0;
  if (options.libm)
    return !subject->libm || run_subject(subject, false);
  bool passed = run_subject(subject, true);
  return (options.judge || run_subject(subject, false)) && passed;
}

int main(int count, char **words) {
  read_options(count, words);
  bool passed = true;
  for (size_t i = 0; optind == count && i < subject_count; i++)
    passed &= run_both(&subjects[i]);
  for (; optind < count; optind++) {
    size_t i = 0;
    while (i < subject_count && strcmp(subjects[i].name, words[optind]) != 0)
      i++;
    if (i == subject_count) {
      fprintf(stderr, "math-check: there is no function %s\n", words[optind]);
      return 2;
    }
    passed &= run_both(&subjects[i]);
  }
  mpfr_free_cache();
  return !passed;
}
