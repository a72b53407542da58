/* Runs a library with a window on samples from standard input, and writes each row and its answer.
 * With a seed it then damages the table of measures, and runs whatever dfdt_load() lets through. */
#include "dfdt.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_SAMPLES 2048
#define DAMAGES 1000

typedef struct {
    float values[DFDT_CHANNELS], restarts;
} sample_t;

static dfdt_t model;
static sample_t samples[MOST_SAMPLES];

static void run(size_t count, FILE *output) {
    for (size_t i = 0; i < count; i++) {
        float row[DFDT_FEATURES];
        if (samples[i].restarts > 0.0f) {
            dfdt_restart_window(&model);
        }
        if (dfdt_add_sample(&model, samples[i].values, row)) {
            const float answer = (float)dfdt_predict(&model, row);
            if (output) {
                fwrite(row, sizeof row, 1, output);
                fwrite(&answer, sizeof answer, 1, output);
            }
        }
    }
}

int main(void) {
    const size_t count = fread(samples, sizeof samples[0], MOST_SAMPLES, stdin);
    dfdt_warm_start(&model);
    run(count, stdout);
#ifdef SEED
    static dfdt_t damaged;
    int accepted = 0;
    srand(SEED);
    for (int round = 0; round < DAMAGES; round++) {
        dfdt_warm_start(&damaged);
        uint8_t *bytes = (uint8_t *)damaged.state.measures;
        for (int changes = 1 + rand() % 3; changes > 0; changes--) {
            const int limit = rand() % 2 ? DFDT_FFT / 2 + 2 : 256;
            bytes[(size_t)rand() % sizeof damaged.state.measures] = (uint8_t)(rand() % limit);
        }
        if (dfdt_load(&model, dfdt_save(&damaged), DFDT_SAVED_BYTES) == DFDT_OK) {
            accepted++;
            run(2 * DFDT_WINDOW, NULL);
        }
    }
    return accepted == 0 || accepted == DAMAGES;
#endif
}
