// How processes agree on the database: whose turn it is to write, and whether anybody has.
#ifndef GPULUA_CACHE_LOCAL_WRITE_LOCK_H
#define GPULUA_CACHE_LOCAL_WRITE_LOCK_H

#include "base/error.h"

#define DATABASE_NAME "db"

// A number that changes whenever the set of tables does. It is 0 if there is no database.
uint64_t turn_stamp(void);

// Waits while other writers get on with their work, but only briefly for one that has stopped.
bool turn_take(Error *error);
void turn_end(void);

#endif
