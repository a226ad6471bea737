#include "constants.h"
#include "functions.h"
