// Any bytes, as a stream of frames, as a request and as a reply.
#include "fuzz.h"
#include "worker/protocol.h"

#include <string.h>

static bool same_bytes(const Text *a, const Text *b) {
  return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

// These append the encoding of what they have decoded, or return false.
static bool recode_request(Reader in, Text *out) {
  Request request = {0};
  bool ok = request_decode(&in, &request);
  if (ok) {
    const Backend backend = {.name = request.backend};
    const Target target = {.backend = &backend,
                           .locator = request.locator,
                           .fp = {.compiler = request.compiler,
                                  .version = request.version,
                                  .arch = request.arch,
                                  .unsupported = request.unsupported}};
    request_encode(out, &(Job){.kind = request.kind,
                               .target = &target,
                               .policy = &request.policy,
                               .unit = &request.unit,
                               .options = &request.options,
                               .kernels = &request.kernels,
                               .prelude = request.prelude,
                               .wants_served = request.wants_served,
                               .binary = &request.binary});
  }
  request_free(&request);
  return ok;
}

static bool recode_reply(Reader in, Text *out) {
  Job job = {0};
  bool worn = false;
  bool ok = reply_decode(&in, &job, &worn);
  if (ok)
    reply_encode(out, &job, worn);
  job_free(&job);
  return ok;
}

// What a decoder accepts must survive being sent again.
static void check(Reader message, bool (*recode)(Reader, Text *)) {
  Text first = {0};
  Text second = {0};
  if (recode(message, &first))
    FUZZ_REQUIRE(recode(wire_reader(first.data, first.size), &second) &&
                 same_bytes(&first, &second));
  text_free(&first);
  text_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Reader stream = wire_reader(data, size);
  Reader message = stream;
  do {
    check(message, recode_request);
    check(message, recode_reply);
  } while (frame_next(&stream, &message) == FRAME_WHOLE);
  return 0;
}
