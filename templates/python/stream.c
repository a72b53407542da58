/* River's calls don't say when a row arrives or which row a label is for, and the learner must
 * know.
 *
 * A row that is asked about is held back. If its label comes next, it is learned as it arrives.
 * If anything else comes, it arrives with no label, and its ticket is kept in case one follows. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "stream.h"

/* With this much doubt the age of the latest label is unknown, so it is no clue. */
#define TOO_MUCH_DOUBT 6u
#define MOST_DOUBT 256u

static void copy_row(const stream_t *stream, float *to, const float *from) {
    memcpy(to, from, stream->features * sizeof(float));
}

static bool row_equals(const stream_t *stream, const float *other) {
    return memcmp(stream->row, other, stream->features * sizeof(float)) == 0;
}

static uint64_t print_of(const stream_t *stream, const float *row) {
    uint64_t print = 1;
    for (size_t i = 0; i < stream->features; i++) {
        uint32_t bits;
        memcpy(&bits, &row[i], sizeof bits);
        print = (print ^ print >> 32 ^ bits) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return print | 1;
}

static uint8_t *ticket_at(const stream_t *stream, uint64_t place) {
    return stream->tickets + place * stream->ticket_bytes;
}

static void observe(stream_t *stream, const float *row, void *ticket) {
    if (stream->classes) {
        ((int32_t (*)(void *, const float *, void *))stream->observe)(stream->model, row, ticket);
    } else {
        ((float (*)(void *, const float *, void *))stream->observe)(stream->model, row, ticket);
    }
}

static void learn(stream_t *stream, float label, float weight, const void *ticket) {
    typedef void learn_class_t(void *, const float *, int32_t, float, const void *);
    typedef void learn_number_t(void *, const float *, float, float, const void *);
    if (stream->classes) {
        const int32_t code = isnan(label) ? -1 : (int32_t)label;
        ((learn_class_t *)stream->learn)(stream->model, stream->row, code, weight, ticket);
    } else {
        ((learn_number_t *)stream->learn)(stream->model, stream->row, label, weight, ticket);
    }
}

static void let_asked_row_arrive(stream_t *stream) {
    progress_t *progress = stream->progress;
    if (progress->is_asked) {
        const uint64_t place = progress->issued++ % STREAM_TICKETS;
        progress->oldest += progress->issued - progress->oldest > STREAM_TICKETS;
        progress->prints[place] = print_of(stream, stream->asked);
        observe(stream, stream->asked, ticket_at(stream, place));
        progress->is_asked = false;
    }
}

float stream_predict(stream_t *stream, float *probabilities) {
    progress_t *progress = stream->progress;
    if (!progress->is_asked || !row_equals(stream, stream->asked)) {
        let_asked_row_arrive(stream);
        copy_row(stream, stream->earlier, stream->asked);
        copy_row(stream, stream->asked, stream->row);
    }
    progress->is_asked = true;
    progress->may_repeat = false;
    float answer;
    stream->batch_predict(stream->model, stream->scratch, stream->row, 1,
                          progress->doubt >= TOO_MUCH_DOUBT, &answer, probabilities);
    return answer;
}

void stream_predict_rows(stream_t *stream, const float *rows, size_t count, float *answers,
                         float *probabilities) {
    for (size_t i = 0; i < count; i++) {
        copy_row(stream, stream->row, rows + i * stream->features);
        answers[i] =
            stream_predict(stream, probabilities ? probabilities + i * stream->classes : NULL);
    }
}

/* A copy, as the ring's place may be taken before the ticket is used. */
static const void *set_aside(stream_t *stream, const void *ticket) {
    return memcpy(ticket_at(stream, STREAM_TICKETS), ticket, stream->ticket_bytes);
}

/* The ticket of the oldest such row that still waits, or NULL. */
static const void *redeem_ticket(stream_t *stream) {
    progress_t *progress = stream->progress;
    while (progress->oldest < progress->issued &&
           !progress->prints[progress->oldest % STREAM_TICKETS]) {
        progress->oldest++;
    }
    const uint64_t print = progress->oldest < progress->issued ? print_of(stream, stream->row) : 0;
    for (uint64_t number = progress->oldest; number < progress->issued; number++) {
        if (progress->prints[number % STREAM_TICKETS] == print) {
            progress->prints[number % STREAM_TICKETS] = 0;
            return set_aside(stream, ticket_at(stream, number % STREAM_TICKETS));
        }
    }
    return NULL;
}

static float distance(const stream_t *stream, const float *a, const float *b) {
    float sum = 0.0f;
    for (size_t i = 0; i < stream->features; i++) {
        sum += isfinite(a[i] - b[i]) ? fabsf(a[i] - b[i]) : 0.0f;
    }
    return sum;
}

/* A scaler in a pipeline moves a row a little between the question and the label. */
static bool resembles_asked_row(const stream_t *stream) {
    return 2 * distance(stream, stream->row, stream->asked) <=
           distance(stream, stream->earlier, stream->asked);
}

/* The ticket that the row is to be learned with, or NULL if it arrives now. */
static const void *place_label(stream_t *stream, float label) {
    progress_t *progress = stream->progress;
    const bool is_asked_row = progress->is_asked && row_equals(stream, stream->asked);
    const void *ticket = is_asked_row && !progress->is_late ? NULL : redeem_ticket(stream);
    if (ticket || is_asked_row || (progress->is_asked && resembles_asked_row(stream))) {
        if (ticket) {
            let_asked_row_arrive(stream);
        }
        progress->is_asked = false;
        progress->is_late = ticket != NULL;
        progress->may_repeat = true;
        progress->doubt -= progress->doubt > 0;
        return ticket;
    }
    /* Bagging teaches a row several times, which must not pass for a run of equal labels. */
    if (progress->may_repeat && label == progress->taught_label &&
        row_equals(stream, stream->taught)) {
        return set_aside(stream, stream->last_ticket);
    }
    if (progress->is_asked && progress->doubt < MOST_DOUBT) {
        progress->doubt += 2;
    }
    let_asked_row_arrive(stream);
    progress->may_repeat = false;
    return NULL;
}

/* A journal must have room for the row. */
void stream_learn(stream_t *stream, float label, float weight) {
    learn(stream, label, weight, place_label(stream, label));
    copy_row(stream, stream->taught, stream->row);
    stream->progress->taught_label = label;
    if (stream->journal) {
        float *entry = stream->journal + stream->journal_rows++ * (stream->features + 2);
        copy_row(stream, entry, stream->row);
        entry[stream->features] = label;
        entry[stream->features + 1] = weight;
    }
}
