/* Runs a generated library on the samples in one file, through semihosting. Writes each answer to
 * another, and then the saved form. */
#include "dfdt.h"

#include <stdio.h>
#include <stdlib.h>

static dfdt_t model;

static dfdt_label_t label_of(float label) {
#if DFDT_REGRESSION
    return label;
#else
    return label >= 0.0f && label < 1e6f ? (dfdt_label_t)label : DFDT_NO_LABEL;
#endif
}

int main(void) {
    FILE *samples = fopen("samples", "rb"), *results = fopen("results", "wb");
    struct {
        float values[DFDT_CHANNELS], label, restarts;
    } sample;
    dfdt_warm_start(&model);
    while (fread(&sample, sizeof sample, 1, samples) == 1) {
#if DFDT_WINDOWED
        float row[DFDT_FEATURES];
        if (sample.restarts > 0.0f) {
            dfdt_restart_window(&model);
        }
        if (!dfdt_add_sample(&model, sample.values, row)) {
            continue;
        }
#else
        const float *row = sample.values;
#endif
        const float answer = (float)dfdt_step(&model, row, label_of(sample.label));
        fwrite(&answer, sizeof answer, 1, results);
    }
    fwrite(dfdt_save(&model), DFDT_SAVED_BYTES, 1, results);
    exit(fclose(results));
}
