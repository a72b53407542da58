/* The board's own rows: read, predicted, learned and reported. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include "protocol.h"

void sampler_start(void);
/* Takes a sample if one is due, and returns whether there was one. */
bool sampler_poll(bool watched);
uint32_t sampler_count(void);
/* Whether sensors_read has said that it is yet to be written. */
bool sampler_lacks_sensors(void);
/* Labels a recent sample. */
result_t sampler_label(uint32_t number, dfdt_label_t label);
/* Drops the recent samples, whose tickets came from a model that has been replaced. */
void sampler_forget(void);

#endif
