/* What the board has learned, and its copies in flash. */
#ifndef CHECKPOINT_H
#define CHECKPOINT_H

#include "protocol.h"

#define NAMES_BYTES 512u
#define IMAGE_BYTES (NAMES_BYTES + DFDT_SAVED_BYTES)

/* Its first IMAGE_BYTES are what a checkpoint, a pull and a push carry. */
typedef struct {
    /* Kept for the host: what it calls the classes and categories that came after the build. */
    uint8_t names[NAMES_BYTES];
    dfdt_t model;
} image_t;

extern image_t app_image;

/* Loads this firmware's newest good checkpoint, or else its warm start. */
void checkpoint_restore(void);
/* For a change to the image other than by a row. */
void checkpoint_note_edit(void);
/* Writes a checkpoint if the image has changed at all, as a host's twin needs. Returns whether the
 * image would survive a reset. */
bool checkpoint_save(void);
/* Writes a checkpoint if one is due, and returns whether one was. */
bool checkpoint_poll(void);
const checkpoint_status_t *checkpoint_status(void);

#endif
