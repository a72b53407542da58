/* Reads the usual dict into a row. Whatever is new or odd is left to Python. */
#include "stream.c"

#include "dicts.h"

/* From CPython's stable ABI, declared here so that Python's headers need not be installed. */
#define METH_FASTCALL 0x80
void Py_IncRef(object_t *);
void Py_DecRef(object_t *);
void PyErr_Clear(void);
object_t *PyErr_Occurred(void);
object_t *PyObject_Type(object_t *);
int PyType_IsSubtype(object_t *, object_t *);
object_t *PyDict_New(void);
object_t *PyDict_GetItem(object_t *, object_t *);
int PyDict_SetItem(object_t *, object_t *, object_t *);
int PyDict_Next(object_t *, ptrdiff_t *, object_t **, object_t **);
object_t *PyList_GetItem(object_t *, ptrdiff_t);
int PyList_SetItem(object_t *, ptrdiff_t, object_t *);
object_t *PyFloat_FromDouble(double);
double PyFloat_AsDouble(object_t *);
double PyLong_AsDouble(object_t *);
size_t PyLong_AsSize_t(object_t *);
void *PyLong_AsVoidPtr(object_t *);

#define NO_COLUMN SIZE_MAX

/* A borrowed reference: the object keeps its type alive. */
static object_t *type_of(object_t *object) {
    object_t *type = PyObject_Type(object);
    Py_DecRef(type);
    return type;
}

static object_t *shared(object_t *object) {
    Py_IncRef(object);
    return object;
}

static inline bool read_number(const reader_t *reader, object_t *value, float *number) {
    const object_t *type = type_of(value);
    const double exact = value == reader->none      ? NAN
                         : type == reader->int_type ? PyLong_AsDouble(value)
                                                    : PyFloat_AsDouble(value);
    if (exact == -1.0 && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    *number = (float)exact;
    return true;
}

static bool is_missing(const reader_t *reader, object_t *value) {
    float number;
    return read_number(reader, value, &number) && isnan(number);
}

static bool read_code(const reader_t *reader, object_t *codes, object_t *value, float *code) {
    object_t *found = PyDict_GetItem(codes, value);
    *code = found ? (float)PyLong_AsSize_t(found) : NAN;
    return found || is_missing(reader, value);
}

static inline size_t column_of(reader_t *reader, object_t *key, size_t place) {
    const bool is_noted = place < reader->stream.features;
    if (is_noted && reader->usual_keys[place] == key) {
        return reader->usual_columns[place];
    }
    object_t *found = PyDict_GetItem(reader->columns, key);
    const size_t column = found ? PyLong_AsSize_t(found) : NO_COLUMN;
    if (found && is_noted) {
        reader->usual_keys[place] = key;
        reader->usual_columns[place] = column;
        PyList_SetItem(reader->held_keys, (ptrdiff_t)place, shared(key));
    }
    return column;
}

static bool read_dict(reader_t *reader, object_t *dict, bool is_learning) {
    object_t *type = type_of(dict), *key, *value;
    if (type != reader->dict_type && !PyType_IsSubtype(type, reader->dict_type)) {
        return false;
    }
    float *row = reader->row;
    for (size_t column = 0; column < reader->stream.features; column++) {
        row[column] = NAN;
    }
    ptrdiff_t cursor = 0;
    for (size_t place = 0; PyDict_Next(dict, &cursor, &key, &value); place++) {
        const size_t column = column_of(reader, key, place);
        bool is_usual;
        if (column == NO_COLUMN) {
            /* A key of another type may yet spell a feature's name. */
            is_usual =
                (!is_learning && type_of(key) == reader->str_type) || is_missing(reader, value);
        } else if (reader->categories[column]) {
            is_usual = read_code(reader, reader->categories[column], value, &row[column]);
        } else {
            is_usual = read_number(reader, value, &row[column]) &&
                       (!is_learning || !reader->is_flag[column] || row[column] == 0.0f ||
                        row[column] == 1.0f || isnan(row[column]));
        }
        if (!is_usual) {
            return false;
        }
    }
    return true;
}

/* Reading a value can run Python code, and with it other threads. So a dict is read aside, and
 * only then does its row go to the stream, if nobody else is at work on that. */
static bool take_row(reader_t *reader, object_t *dict, bool is_learning, bool holds_lock) {
    if (dict == reader->ready) {
        return true;
    }
    if (reader->is_in_use || !reader->dicts_left) {
        return false;
    }
    reader->dicts_left--;
    reader->is_in_use = true;
    const bool is_taken =
        read_dict(reader, dict, is_learning) && (holds_lock || !*reader->lock_depth);
    reader->is_in_use = false;
    if (is_taken) {
        copy_row(&reader->stream, reader->stream.row, reader->row);
    }
    return is_taken;
}

/* predict(x) */
static object_t *predict(object_t *self, object_t *const *arguments, ptrdiff_t count) {
    reader_t *reader = PyLong_AsVoidPtr(self);
    if (count != 1 || !take_row(reader, arguments[0], false, false)) {
        return shared(reader->not_implemented);
    }
    const float answer = stream_predict(&reader->stream, NULL);
    if (!reader->stream.classes) {
        return PyFloat_FromDouble(isnan(answer) ? 0.0 : answer);
    }
    return shared(isnan(answer) ? reader->none : PyList_GetItem(reader->labels, (ptrdiff_t)answer));
}

/* predict_proba(x) */
static object_t *predict_proba(object_t *self, object_t *const *arguments, ptrdiff_t count) {
    reader_t *reader = PyLong_AsVoidPtr(self);
    if (count != 1 || !take_row(reader, arguments[0], false, false)) {
        return shared(reader->not_implemented);
    }
    const bool is_dict = arguments[0] != reader->ready;
    float *shares = reader->probabilities + (is_dict ? 0 : reader->stream.classes);
    stream_predict(&reader->stream, shares);
    reader->is_in_use |= is_dict; /* hashing a label can run Python code too */
    double total = 0.0;           /* River wants a sum closer to 1 than floats come */
    for (size_t code = 0; code < reader->stream.classes; code++) {
        total += shares[code];
    }
    object_t *result = PyDict_New();
    for (size_t code = 0; result && total > 0.0 && code < reader->stream.classes; code++) {
        if (code < reader->named_labels || shares[code] > 0.0f) {
            object_t *label = PyList_GetItem(reader->labels, (ptrdiff_t)code);
            object_t *share = PyFloat_FromDouble(shares[code] / total);
            if (!share || PyDict_SetItem(result, label, share)) {
                Py_DecRef(result);
                result = NULL;
            }
            Py_DecRef(share);
        }
    }
    reader->is_in_use &= !is_dict;
    return result;
}

/* learn(x, y, w), with a fourth argument if the caller holds the lock */
static object_t *learn_dict(object_t *self, object_t *const *arguments, ptrdiff_t count) {
    reader_t *reader = PyLong_AsVoidPtr(self);
    stream_t *stream = &reader->stream;
    float label, weight;
    const bool is_usual = count >= 3 &&
                          (stream->classes && arguments[0] != reader->ready
                               ? read_code(reader, reader->codes, arguments[1], &label)
                               : read_number(reader, arguments[1], &label)) &&
                          read_number(reader, arguments[2], &weight) && weight >= 0.0f &&
                          isfinite(weight) && take_row(reader, arguments[0], true, count > 3) &&
                          (!stream->journal || stream->journal_rows < stream->journal_capacity);
    if (is_usual) {
        stream_learn(stream, label, weight);
    }
    return shared(is_usual ? reader->none : reader->not_implemented);
}

method_t predict_method = {"predict", predict, METH_FASTCALL, NULL};
method_t predict_proba_method = {"predict_proba", predict_proba, METH_FASTCALL, NULL};
method_t learn_method = {"learn", learn_dict, METH_FASTCALL, NULL};
