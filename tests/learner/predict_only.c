/* Runs a library that only predicts on rows from standard input. Writes each answer, and for a
 * class its probabilities. */
#include "dfdt.h"

#include <stdio.h>

int main(void) {
    static dfdt_t model;
    float row[DFDT_FEATURES];
    dfdt_warm_start(&model);
    while (fread(row, sizeof row, 1, stdin) == 1) {
        const float answer = (float)dfdt_predict(&model, row);
        fwrite(&answer, sizeof answer, 1, stdout);
#if !DFDT_REGRESSION
        float probabilities[DFDT_CLASSES];
        dfdt_predict_proba(&model, row, probabilities);
        fwrite(probabilities, sizeof probabilities, 1, stdout);
#endif
    }
    return 0;
}
