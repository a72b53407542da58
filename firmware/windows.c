/* The intake of a model with a window: samples are paced, and a break in them restarts it. */
#include "intake.h"

#if DFDT_WINDOWED
#include "bytes.h"
#include "checkpoint.h"
#include "port.h"
#include "recorder.h"
#include "sampler.h"

#define MICROSECONDS_A_SECOND 1000000u
/* So many samples may be late, as behind a prediction. They are then read at once. */
#define MOST_LATE (1u + DFDT_WINDOW / 32u)
/* A port's rest lasts up to this long. */
#define REST_MICROSECONDS 2000u

/* Times are microseconds since boot. The period has a fraction of `remainder / rate`. */
static uint64_t period, due, taken_at;
static uint32_t rate, remainder, owed;

static bool has_fifo, has_begun; /* whether blocks have come; whether the window has samples */
static uint32_t checkpoints_met, recording;
static dfdt_label_t last_label;
static intake_status_t status;

static uint64_t now(void) {
    static uint64_t time;
    time += (uint32_t)(port_microseconds() - (uint32_t)time);
    return time;
}

static void restart(void) {
    dfdt_restart_window(&app_image.model);
    has_begun = false;
}

void app_gap(void) {
    if (has_begun) {
        status.gaps++;
        recording++;
    }
    restart();
}

/* Nothing tells whether a sensor that keeps its own pace lost samples to a checkpoint. */
static void break_after_a_checkpoint(void) {
    uint32_t checkpoints = checkpoint_status()->written + checkpoint_status()->failed;
    if (checkpoints != checkpoints_met)
        app_gap();
    checkpoints_met = checkpoints;
}

static void add(const float *values, dfdt_label_t label) {
    static float row[DFDT_FEATURES];
    static dfdt_label_t prediction;
    if (status.samples == 0)
        prediction = DFDT_NO_LABEL;
    label = sampler_is_label(label) ? label : DFDT_NO_LABEL;
    if (!DFDT_REGRESSION && label != last_label)
        restart();
    last_label = label;
    has_begun = true;
    recorder_add(&(run_t){taken_at, 0, status.samples, recording, prediction, label, 0}, values);
    status.samples++;
    if (!dfdt_add_sample(&app_image.model, values, row))
        return;

    sample_t *sample = sampler_blank();
    memcpy(sample->row, row, sizeof row);
    memcpy(sample->last.values, values, sizeof sample->last.values);
    sample->last.number = status.samples - 1u;
    sampler_answer(label);
    prediction = sample->prediction;
}

void app_add_samples(const float *samples, size_t count, dfdt_label_t label) {
    has_fifo = true;
    if (count == 0)
        return;
    break_after_a_checkpoint();
    /* They were taken since the block before, if there was one. */
    if (!has_begun)
        taken_at = now();
    uint32_t step = (uint32_t)(now() - taken_at) / (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        taken_at += step;
        add(samples + i * DFDT_CHANNELS, label);
    }
}

void app_sample_rate(uint32_t hertz) {
    rate = hertz;
    period = rate ? MICROSECONDS_A_SECOND / rate : 0;
    remainder = rate ? MICROSECONDS_A_SECOND % rate : 0;
    owed = 0;
}

void intake_start(uint32_t milliseconds) {
    if (rate == 0)
        period = (uint64_t)milliseconds * 1000u;
    due = now();
}

/* Sets when the next reading is due. Returns false if this one was too late to keep the beat. */
static bool keep_beat(uint64_t read_at) {
    bool is_in_time = read_at - due <= MOST_LATE * period;
    due = (is_in_time ? due : read_at) + period;
    owed += remainder;
    if (remainder && owed >= rate) {
        owed -= rate;
        due++;
    }
    return is_in_time;
}

bool intake_poll(void) {
    static float values[DFDT_CHANNELS];
    if (now() < due)
        return false;
    dfdt_label_t label = DFDT_NO_LABEL;
    for (size_t i = 0; i < DFDT_CHANNELS; i++)
        values[i] = dfdt_missing();
    uint32_t samples_before = status.samples;
    bool has_sample = sensors_read(values, &label);
    uint64_t read_at = now();
    bool is_in_time = keep_beat(read_at);

    if (period == 0 || has_fifo)
        break_after_a_checkpoint();
    else if (!has_sample || !is_in_time)
        app_gap();
    if (has_sample) {
        taken_at = read_at;
        add(values, label);
    }
    return status.samples != samples_before;
}

void intake_interrupt(void) {
    app_gap();
}

intake_status_t intake_status(void) {
    return status;
}

bool app_may_rest(void) {
    uint64_t time = now();
    /* A sample that is overdue by more than it may be is waiting for a host, or is a gap anyway. */
    return period == 0 || time + REST_MICROSECONDS < due || time > due + MOST_LATE * period;
}
#endif
