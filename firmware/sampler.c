#include "sampler.h"

#include "bytes.h"
#include "checkpoint.h"
#include "frame.h"
#include "outbox.h"
#include "port.h"
#include "sensors.h"

/* Samples wait here for a label from the host, whose round trip they must outlast. */
#define RECENT_BYTES 1024u
#define RECENT (2u + RECENT_BYTES / sizeof(sample_t))

typedef struct {
    sample_t sample;
    bool labelled_late; /* itself or any copy */
} recent_t;

static recent_t recent[RECENT];
static size_t next_place, remembered;
static uint32_t count, period, sampled_at, rows_before_boot;
static bool reporting, lacks_sensors;
static dfdt_asker_t asker = {.share = 0.05f};

static bool is_label(dfdt_label_t label) {
#if DFDT_REGRESSION
    return label - label == 0.0f; /* false for NaN and the infinities */
#else
    return label >= 0 && label < DFDT_CLASSES;
#endif
}

static void report(uint8_t kind, const sample_t *sample, dfdt_label_t label, uint32_t ticks) {
    if (!reporting)
        return;
    report_t fields = {sample->number, sample->prediction, label,
                       ticks,          sample->confidence, sample->novelty};
    uint8_t head[2 + sizeof fields];
    head[0] = kind;
    memcpy(head + 1, &fields, sizeof fields);
    head[1 + sizeof fields] = sample->wants_label;
    frame_send(head, sizeof head, sample->row, sizeof sample->row, OUTBOX_REPLY_BYTES);
}

static recent_t *find_recent(uint32_t number) {
    uint32_t age = count - 1u - number;
    return age < remembered ? &recent[(next_place + RECENT - 1u - age) % RECENT] : NULL;
}

/* A copy can outlive a deep sleep, after which its number is another sample's. */
static recent_t *find_original(const sample_t *copy) {
    recent_t *found = find_recent(copy->number);
    if (!found || found->sample.stamp != copy->stamp)
        return NULL;
    uint32_t row_crc = dfdt_crc32(0, copy->row, sizeof copy->row);
    return dfdt_crc32(0, found->sample.row, sizeof copy->row) == row_crc ? found : NULL;
}

void app_learn(sample_t *sample, dfdt_label_t label) {
    recent_t *original = find_original(sample);
    if (!is_label(label) || sample->learned || (original && original->labelled_late))
        return;
    uint32_t start = port_ticks();
    dfdt_learn(&app_image.model, sample->row, label, 1.0f, &sample->ticket);
    report(PACKET_LATE_LABEL, sample, label, port_ticks() - start);
    sample->learned = true;
    if (original)
        original->labelled_late = true;
}

void app_ask_for_labels(float share) {
    asker.share = share;
}

bool app_no_sensors(void) {
    lacks_sensors = true;
    return false;
}

bool sampler_lacks_sensors(void) {
    return lacks_sensors;
}

result_t sampler_label(uint32_t number, dfdt_label_t label) {
    recent_t *found = find_recent(number);
    if (!is_label(label))
        return RESULT_MALFORMED;
    if (!found)
        return RESULT_ROW_FORGOTTEN;
    if (found->sample.learned || found->labelled_late)
        return RESULT_ALREADY_LABELLED;
    app_learn(&found->sample, label);
    return RESULT_OK;
}

static void answer(sample_t *sample, dfdt_label_t label) {
    static dfdt_assessment_t assessment; /* with many classes, too large for the stack */
    if (sample->learned) {
        dfdt_assess(&app_image.model, sample->row, &assessment);
        dfdt_step(&app_image.model, sample->row, label);
    } else {
        dfdt_observe_and_assess(&app_image.model, sample->row, &sample->ticket, &assessment);
    }
    sample->prediction = assessment.answer;
    sample->confidence = assessment.confidence;
    sample->novelty = assessment.novelty;
    sample->wants_label = !sample->learned && dfdt_wants_label(&asker, &assessment);
}

static bool take_sample(void) {
    sample_t *sample = &recent[next_place].sample;
    dfdt_label_t label = DFDT_NO_LABEL;
    remembered = smaller(remembered, RECENT - 1u);
    for (size_t i = 0; i < DFDT_FEATURES; i++)
        sample->row[i] = dfdt_missing();
    if (!sensors_read(sample->row, &label))
        return false;

    sample->number = count++;
    recent[next_place].labelled_late = false;
    next_place = (next_place + 1u) % RECENT;
    remembered++;
    sample->learned = is_label(label);
    uint32_t start = port_ticks();
    answer(sample, label);
    uint32_t ticks = port_ticks() - start;
    sample->stamp = rows_before_boot + start;
    report(PACKET_SAMPLE, sample, sample->learned ? label : DFDT_NO_LABEL, ticks);
    sensors_act(sample);
    return true;
}

void sampler_start(void) {
    dfdt_stats_t stats;
    dfdt_stats(&app_image.model, &stats);
    rows_before_boot = (uint32_t)stats.rows_seen;
    period = sensors_start();
    sampled_at = port_milliseconds() - period;
}

bool sampler_poll(bool watched) {
    reporting = watched;
    uint32_t waited = port_milliseconds() - sampled_at;
    if (waited < period)
        return false;
    /* Keep the beat, but don't make up for a pause with a burst. */
    sampled_at += waited - period < period ? period : waited;
    return take_sample();
}

uint32_t sampler_count(void) {
    return count;
}

void sampler_forget(void) {
    remembered = 0;
}
