/* What the toolchain writes into generated.c. */
#ifndef GENERATED_H
#define GENERATED_H

#include <stdint.h>

/* The model's schema, settings and budget, as zlib-compressed JSON. Only a host reads it. */
extern const uint8_t app_description[];
extern const uint32_t app_description_bytes;

/* Tells one warm start from another. */
extern const uint32_t app_origin;

extern const uint32_t checkpoint_partition_bytes;

#endif
