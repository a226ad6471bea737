#include "compile/violations.h"

#include "fpguard/audit/audit.h"

void violations_find(const Target *target, const Policy *policy, const Artifact *artifact,
                     const char *code, Caveats *caveats) {
  RuleSet wanted = ~(policy->waived | target->fp.unsupported);
  AuditSource source =
      audit_source(&artifact->intrinsics, target->backend->front_end.library_fuses);
  Listing listing = {0};
  listing_parse(code, &listing);
  for (size_t k = 0; k < artifact->symbols.count; k++) {
    const Symbol *kernel = &artifact->symbols.items[k];
    const ListedFunction *function = listing_find(&listing, kernel->lowered);
    Audit audit = {0};
    if (function)
      audit_kernel(&listing, function, source, &audit);
    for (size_t i = 0; i < audit.relaxations.count; i++) {
      const Relaxation *found = &audit.relaxations.items[i];
      char *warning =
          mem_format("the rule %s is unverified, because in the kernel %s, %s %s",
                     rule_name(found->rule), kernel->name, found->instruction, found->reason);
      caveats_add(caveats, RULE_BIT(found->rule) & wanted, warning);
      wanted &= ~RULE_BIT(found->rule);
      free(warning);
    }
    audit_free(&audit);
  }
  listing_free(&listing);
}
