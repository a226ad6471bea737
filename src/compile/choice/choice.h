// Chooses between a back end's own compiler and its offline one. Unless the program names one, the
// back end's own goes first, and the offline one takes over where that fails on host code. Call
// these without the session's lock.
#pragma once

#include "compile/compilation.h"

// As fpguard_effect, if the offline compiler knows all the options and only it knows some of them.
bool choice_offline_effect(const Backend *backend, const Strings *options, OptionEffect *effect);
// As offline_device.
const Device *choice_offline_device(Session *session, const Device *base, const Strings *options,
                                    Error *error);
// The sealed draft that would take over from one with a `fallback`, to look for in the cache. NULL
// if there can be none or, unless `always`, if the text gives no cause to look.
Compilation *choice_foresee(const Compilation *compilation, bool always);
// Probes that draft, which it takes over, and makes `compilation` into it.
bool choice_take_over(Compilation *compilation, Compilation *offline, Error *error);
// If `error` comes of host code, hands the compilation to the offline compiler and clears it; or
// says there why that cannot be done. Returns whether to complete it again.
bool choice_fall_back(Compilation *compilation, Error *error);
