/* A sensors.cpp for the demo model on a battery: wake, read, answer, perhaps learn, sleep. The pump
 * is made up, so that this runs with nothing wired. */
#include "sensors.h"

#define SLEEP_MILLISECONDS 2000u
#define HOST_MILLISECONDS 30000u

/* Every other variable starts afresh at each wake. */
static APP_RETAINED uint32_t readings;
static APP_RETAINED sample_t inspected;
static APP_RETAINED bool awaits_verdict;

uint32_t sensors_start(void) {
    app_wait_for_host(HOST_MILLISECONDS);
    return SLEEP_MILLISECONDS; /* the pace while it stays awake for a host */
}

bool sensors_read(float *row, dfdt_label_t *label) {
    (void)label;
    readings++;
    row[DFDT_X_VIBRATION] = 2.0f + 0.1f * (float)(readings % 3);
    row[DFDT_X_TEMPERATURE] = 45.0f;
    row[DFDT_X_CURRENT] = 5.0f;
    row[DFDT_X_PRESSURE] = 3.0f;
    row[DFDT_X_VALVE_OPEN] = 1.0f;
    row[DFDT_X_SPEED] = (float)DFDT_C_SPEED_MEDIUM;
    app_sleep(SLEEP_MILLISECONDS); /* here, so that it also sleeps after a read that fails */
    return true;
}

/* One reading in five is inspected, and the verdict is there at the next wake. */
void sensors_act(const sample_t *sample) {
    app_print(sample->prediction == DFDT_Y_HEALTHY ? "healthy\r\n" : "needs a look\r\n");
    if (awaits_verdict) {
        app_learn(&inspected, DFDT_Y_HEALTHY);
        app_print("learned a late label\r\n");
    }
    awaits_verdict = readings % 5 == 0;
    if (awaits_verdict)
        inspected = *sample;
}
