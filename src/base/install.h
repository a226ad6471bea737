// Where gpulua's own files are. Every build and installation keeps the real files of the
// executable, the module and the worker in one directory.
#pragma once

// The real directory of the executable or module that holds this code; "" if it is unknown.
const char *install_directory(void);
