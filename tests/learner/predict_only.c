/* Runs a library that only predicts on rows from standard input. Writes each answer, for a
 * class its probabilities, and the confidence and novelty. */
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
        dfdt_assessment_t assessment;
        dfdt_assess(&model, row, &assessment);
        fwrite(&assessment.confidence, sizeof(float), 1, stdout);
        fwrite(&assessment.novelty, sizeof(float), 1, stdout);
    }
    return 0;
}
