// What the launcher has to say of a compile.
#include "base/digest.h"
#include "compile/launcher/launcher.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool launcher_take(Launcher *launcher, const Screening *screening) {
  strings_add_all(&launcher->warnings, &screening->warnings);
  return screening_passes(screening, &(Ceiling){0}, &launcher->error);
}

bool launcher_warn(Launcher *launcher, const char *message) {
  if (launcher->policy->warnings_are_errors)
    return FAIL(&launcher->error, ERROR_FP_POLICY, "%s, and the policy says warnings = \"error\"",
                message);
  strings_add(&launcher->warnings, message);
  return true;
}

bool launcher_doubt(Launcher *launcher, RuleSet rules, const char *why) {
  rules &= ~launcher->policy->waived;
  if (!rules)
    return true;
  char *phrase = rules == RULES_ALL ? mem_string("all rules") : rules_phrase(rules);
  char *message =
      mem_format("%s %s unverified: %s", phrase, rules & (rules - 1) ? "are" : "is", why);
  bool ok = launcher_warn(launcher, message);
  free(message);
  free(phrase);
  return ok;
}

bool launcher_is_news(const Launcher *launcher, const char *message) {
  if (!launcher->directory)
    return true;
  Digest digest = digest_of(message, strlen(message));
  char *mark = mem_format("%s/%s", launcher->directory, digest_hex(&digest).string);
  bool is_news = mkdir(mark, 0700) == 0 || errno != EEXIST;
  free(mark);
  return is_news;
}
