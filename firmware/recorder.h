/* Raw samples for a host that records them, gathered into runs. Only a model with a window has any.
 */
#ifndef RECORDER_H
#define RECORDER_H

#include "protocol.h"

#if DFDT_WINDOWED
/* `one` describes this sample, as a run of its own. */
void recorder_add(const run_t *one, const float *values);
/* Sends the samples that wait, unless the outbox is backed up. Either way they are gone. */
void recorder_flush(void);
#else
static inline void recorder_flush(void) {
}
#endif

#endif
