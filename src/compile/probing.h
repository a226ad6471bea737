// Meets a toolchain that gpulua has not been tested with: the doctor's probes run on it once, in a
// process of their own, and the cache keeps what they found.
#pragma once

#include "compile/session.h"

// Adds what the probes found to a finished screening, unless the toolchain is a tested one. If they
// cannot run, every rule is unverified. Fails only for an interrupt.
bool probing_screen(Session *session, const Device *device, const Policy *policy,
                    Screening *screening, Error *error);
