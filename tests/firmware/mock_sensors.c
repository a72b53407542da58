/* A user's file for any schema. Every feature of row n is n % 7, and its label is n % 2. */
#include "sensors.h"

#include "mock_port.h"

#include <string.h>

uint32_t sensors_start(void) {
    return 100;
}

bool sensors_read(float *row, dfdt_label_t *label) {
    static uint32_t number;
    if (mock.lacks_sensors)
        return app_no_sensors();
    if (!mock.samples)
        return false;
    for (size_t i = 0; i < DFDT_FEATURES; i++)
        row[i] = (float)(number % 7);
    if (mock.labels_now)
        *label = (dfdt_label_t)((mock.labels_follow_rows ? number % 7 : number) % 2);
    number++;
    return true;
}

static void label_the_last_and_keep(const sample_t *sample) {
    sample_t last;
    memcpy(&last, mock.sleep_memory + 1, sizeof last);
    if (mock.sleep_memory[0])
        app_learn(&last, 1);
    memcpy(mock.sleep_memory + 1, sample, sizeof *sample);
    mock.sleep_memory[0] = true;
}

/* A late label comes three rows late, and comes twice. */
void sensors_act(const sample_t *sample) {
    static sample_t kept[4];
    if (mock.sleep_memory)
        label_the_last_and_keep(sample);
    kept[sample->number % 4] = *sample;
    if (mock.labels_late && sample->number >= 3) {
        sample_t *old = &kept[(sample->number - 3) % 4], copy = *old;
        app_learn(old, (dfdt_label_t)(old->number % 2));
        app_learn(&copy, (dfdt_label_t)(old->number % 2));
    }
}
