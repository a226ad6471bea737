// What a C++ kernel's mangled name says of it.
#ifndef GPULUA_BACKENDS_RTC_SIGNATURE_H
#define GPULUA_BACKENDS_RTC_SIGNATURE_H

#include "compile/artifact/artifact.h"

// Gives each mangled symbol its C++ name, such as "ns::k<float, 2>", and its parameters' types
// where they agree with the sizes that the code object gave. Overloads are named with their
// parameters, as in "k(float*)".
void signatures_apply(Artifact *artifact);

#endif
