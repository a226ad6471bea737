#include "compile/probing.h"

#include "compile/executable.h"

#include <string.h>

#define PROBING_SECONDS 300

// All that the findings depend on. A target's identity is that of any GPU of its architecture, but
// only on a GPU do the probes run.
static Digest name_findings(const Device *device, const Screening *screening) {
  Text facts = {0};
  wire_put_u32(&facts, CHECKS_REVISION);
  wire_put_pairs(&facts, &device->identity);
  wire_put_string(&facts, device->name);
  wire_put_string(&facts, device->driver);
  wire_put_pairs(&facts, &screening->environment);
  Digest name = digest_of(facts.data, facts.size);
  text_free(&facts);
  return name;
}

static bool run_probes(const Device *device, Pairs *findings, Error *error) {
  Pairs question = {0};
  pairs_add(&question, "device", device->id);
  pairs_add(&question, "toolchain", device->toolchain);
  if (device->target.fp.arch && strcmp(device->type, "target") != 0)
    pairs_add(&question, "arch", device->target.fp.arch);
  Text unused = {0};
  bool ok = executable_ask("gpulua.doctor.untested", &question, PROBING_SECONDS, findings, &unused,
                           error);
  text_free(&unused);
  pairs_free(&question);
  return ok;
}

// A failure may pass, so only the session remembers it.
static const Pairs *find(Session *session, const Device *device, Digest name, Error *error) {
  for (size_t i = 0; i < session->probed.count; i++)
    if (digest_equal(&session->probed.items[i].name, &name))
      return &session->probed.items[i].findings;
  Cache *cache = session_cache(session);
  Pairs findings = {0};
  if (!cache_recall_findings(cache, &name, &findings)) {
    if (run_probes(device, &findings, error)) {
      cache_keep_findings(cache, &name, &findings);
      warn_once(&session->warnings,
                "gpulua has not been tested with %s, so what its builds claim rests on a few "
                "probes; gpulua doctor shows them, and gpulua doctor --deep tests further",
                device->toolchain);
    } else {
      pairs_free(&findings);
      if (error->kind == ERROR_INTERRUPTED)
        return NULL;
      pairs_add(&findings, FINDINGS_FAILURE, error->message);
      error_free(error);
    }
  }
  Probed *probed = LIST_ADD(&session->probed);
  *probed = (Probed){name, findings};
  return &probed->findings;
}

bool probing_screen(Session *session, const Device *device, const Policy *policy,
                    Screening *screening, Error *error) {
  if (session->skips_probing || policy->waived == RULES_ALL ||
      evidence_is_tested(device->toolchain, device->type))
    return true;
  Digest name = name_findings(device, screening);
  session_lock(session);
  const Pairs *findings = find(session, device, name, error);
  if (findings)
    fpguard_screen_findings(policy, &device->target.fp, device->toolchain, findings, screening);
  session_unlock(session);
  return findings != NULL;
}
