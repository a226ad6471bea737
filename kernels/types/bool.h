// OpenCL has no bool in a buffer or parameter, so every back end gets a byte.
#define gpu_bool unsigned char
