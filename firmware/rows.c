/* The intake of a model with no window: each reading is a row. */
#include "intake.h"

#if !DFDT_WINDOWED
#include "port.h"
#include "sampler.h"

static uint32_t period, read_at;

void intake_start(uint32_t milliseconds) {
    period = milliseconds;
    read_at = port_milliseconds() - period;
}

bool intake_poll(void) {
    uint32_t waited = port_milliseconds() - read_at;
    if (waited < period)
        return false;
    /* Keep the beat, but don't make up for a pause with a burst. */
    read_at += waited - period < period ? period : waited;

    float *row = sampler_blank()->row;
    dfdt_label_t label = DFDT_NO_LABEL;
    for (size_t i = 0; i < DFDT_FEATURES; i++)
        row[i] = dfdt_missing();
    if (!sensors_read(row, &label))
        return false;
    sampler_answer(label);
    return true;
}

void intake_interrupt(void) {
}

intake_status_t intake_status(void) {
    return (intake_status_t){.samples = sampler_count()};
}

bool app_may_rest(void) {
    return true;
}
#endif
