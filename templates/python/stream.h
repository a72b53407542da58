/* One row at a time from Python. cffi reads this file too, so it has no preprocessor lines. */

enum {
    STREAM_TICKETS = 1024
};

/* Where a stream has got to. It holds no pointers, so it can be copied and pickled. */
typedef struct {
    uint64_t prints[STREAM_TICKETS]; /* of each row that waits for its label; 0 once it has come */
    uint64_t issued, oldest;         /* the tickets so far, and the first that may be open */
    uint32_t doubt;                  /* grows with each label whose row can't be found */
    float taught_label;
    bool is_asked;   /* the latest row asked about has not yet arrived in the model */
    bool is_late;    /* the latest label was for an older row */
    bool may_repeat; /* the latest call taught a row that had been asked about */
} progress_t;

/* Python owns all that is pointed to. Labels and answers are floats, and NaN is none. */
typedef struct {
    void *model, *scratch;
    const void *last_ticket; /* in the model's scratch */
    void (*batch_predict)(const void *, void *, const float *, size_t, bool, float *, float *);
    void (*observe)(void), (*learn)(void);  /* their types depend on the label's */
    size_t features, classes, ticket_bytes; /* regression has no classes */

    progress_t *progress;
    uint8_t *tickets;                      /* a ring, and then one more */
    float *row, *asked, *earlier, *taught; /* the call's row, and the latest of each kind */

    float *journal; /* rows as they are learned, each with its label and weight; or NULL */
    size_t journal_rows, journal_capacity;
} stream_t;

float stream_predict(stream_t *stream, float *probabilities);
void stream_predict_rows(stream_t *stream, const float *rows, size_t count, float *answers,
                         float *probabilities);
void stream_learn(stream_t *stream, float label, float weight);
