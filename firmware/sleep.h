/* Deep sleep: when the board may go, and what stands in for it on a port that has none. */
#ifndef SLEEP_H
#define SLEEP_H

#include <stdbool.h>

/* Keeps the board awake for a host that has just spoken, or that may after a reset. */
void sleep_expect_host(void);
/* Whether sleep was asked for, and no host stands in its way. */
bool sleep_is_due(void);
/* Saves what was learned and sleeps, once the last text has left. */
void sleep_begin(void);
/* On a port with no deep sleep, the board lies deaf and idle for as long. */
bool sleep_is_imitated(void);
/* Returns true when such a sleep ends. */
bool sleep_poll(void);

#endif
