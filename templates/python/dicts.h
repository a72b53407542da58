/* River's three calls as built-in functions of Python. cffi reads this file too. */

typedef struct object object_t;

typedef struct {
    stream_t stream;
    const int *lock_depth; /* not 0 while Python works on the model */
    uint64_t dicts_left;   /* until Python is to look for a faster learner */
    bool is_in_use;        /* by a call that was given a dict */
    float *row;            /* that call's, until it is whole */
    float *probabilities;  /* that call's, and then those of a call that was given `ready` */
    const bool *is_flag;
    object_t **categories; /* for each column, a dict from value to code; or NULL */
    object_t *columns;     /* a dict from key to column */
    object_t *codes;       /* a dict from label to code */
    object_t *labels;      /* a list, with something for every code */
    size_t named_labels;

    /* The key that each place in a dict had last time, and its column. */
    object_t **usual_keys;
    size_t *usual_columns;
    object_t *held_keys; /* a list that keeps those alive */

    object_t *ready; /* given for a dict: the stream's row is filled in, and a label is a code */
    object_t *none, *not_implemented, *dict_type, *int_type, *str_type;
} reader_t;

/* Python's PyMethodDef. */
typedef struct {
    const char *name;
    object_t *(*function)(object_t *, object_t *const *, ptrdiff_t);
    int flags;
    const char *doc;
} method_t;

/* Each is bound to the address of a reader_t. For whatever is new or odd, and when it is another
 * thread's turn, it changes nothing and returns NotImplemented. */
extern method_t predict_method, predict_proba_method, learn_method;
