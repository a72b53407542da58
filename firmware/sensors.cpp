/* This file is yours: a rebuild never overwrites it. sensors.h describes each call, and dfdt.h
 * names the features (DFDT_X_...) and any classes (DFDT_Y_...). An Arduino build compiles it as
 * C++, others as C. */
#include "sensors.h"

uint32_t sensors_start(void) {
    /* Set up your sensors here. If the model has a window, call app_sample_rate() with the
     * rate of the data that it was trained on. */
    return 100; /* milliseconds between readings */
}

bool sensors_read(float *row, dfdt_label_t *label) {
    /* Set row[DFDT_X_...] for each sensor, and *label when you know it. Then return true,
     * or false while there is no reading, in place of app_no_sensors(). */
    (void)row;
    (void)label;
    return app_no_sensors();
}

void sensors_act(const sample_t *sample) {
    /* Act on sample->prediction or ->steady, and mind its confidence and novelty. If its label
     * comes later, keep a copy of *sample for app_learn. */
    (void)sample;
}
