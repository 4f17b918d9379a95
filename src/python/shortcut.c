/* Detector.detect() for the usual arrays, as a built-in function. A frame's work leaves the caches cold, and then the
 * way through ctypes costs as much as 100 microseconds. Arrays of any other kind are left to that way. */
#include <string.h>
#include <sys/types.h>

#include "dusknet.h"

/* From Python's stable ABI. Declared here, they need no Python headers, and one build serves every version. */
typedef struct PyObject PyObject;
typedef struct {
    void* buf;
    PyObject* obj;
    ssize_t len, itemsize;
    int readonly, ndim;
    char* format;
    ssize_t *shape, *strides, *suboffsets;
    void* internal;
} Py_buffer;
typedef struct {
    const char* name;
    PyObject* (*function)(PyObject* self, PyObject* const* arguments, ssize_t count);
    int flags;
    const char* doc;
} PyMethodDef;
enum { PyBUF_RECORDS_RO = 0x1C, METH_FASTCALL = 0x80 };
int PyObject_GetBuffer(PyObject* object, Py_buffer* view, int flags);
void PyBuffer_Release(Py_buffer* view);
void PyErr_Clear(void);
void* PyEval_SaveThread(void);
void PyEval_RestoreThread(void* state);
void* PyLong_AsVoidPtr(PyObject* number);
PyObject* PyLong_FromLong(long number);
int PyObject_IsTrue(PyObject* object);
char* PyBytes_AsString(PyObject* bytes);
PyObject* PyBytes_FromStringAndSize(const char* bytes, ssize_t size);
PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);

/* False unless the array has rows of contiguous pixels, of colour, uint16 or float32. */
static int describe(PyObject* array, int bgr, Py_buffer* view, dusknet_image* image) {
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return 0;
    }
    const ssize_t *shape = view->shape, *strides = view->strides;
    const int type = view->format[1] == 0 ? view->format[0] : 0;
    const int is_reversed = view->ndim == 3 && shape[2] == 3 && strides[2] == -1; /* image[..., ::-1] */
    const int is_colour = view->ndim == 3 && type == 'B' && (shape[2] == 3 || shape[2] == 4) &&
                          (strides[2] == 1 || is_reversed) && strides[1] == shape[2];
    bgr ^= is_reversed;
    const int is_map = view->ndim == 2 && (type == 'H' || type == 'f') && strides[1] == view->itemsize;
    if (!is_colour && !is_map) return 0;
    if (view->len == 0 || view->len > INT32_MAX || strides[0] < shape[1] * strides[1]) return 0;
    const int format = is_map          ? (type == 'H' ? DUSKNET_UINT16 : DUSKNET_FLOAT32)
                       : shape[2] == 3 ? (bgr ? DUSKNET_BGR : DUSKNET_RGB)
                                       : (bgr ? DUSKNET_BGRA : DUSKNET_RGBA);
    *image = (dusknet_image){
        (char*)view->buf - 2 * is_reversed, (int32_t)shape[1], (int32_t)shape[0], format, 0, strides[0]};
    return 1;
}

/* (detector's address, bool bgr, the bytes of dusknet_frame from `camera` on, colour[, depth]) gives the objects'
 * bytes, or a failure's status, or 0 for arrays of another kind. */
static PyObject* detect(PyObject* self, PyObject* const* arguments, ssize_t count) {
    (void)self;
    dusknet_frame frame = {0};
    const size_t tail = offsetof(dusknet_frame, camera);
    memcpy((char*)&frame + tail, PyBytes_AsString(arguments[2]), sizeof(frame) - tail);
    Py_buffer colour = {0}, depth = {0};
    PyObject* result = NULL;
    if (describe(arguments[3], PyObject_IsTrue(arguments[1]), &colour, &frame.colour) &&
        (count == 4 || describe(arguments[4], 0, &depth, &frame.depth))) {
        dusknet_detector* detector = PyLong_AsVoidPtr(arguments[0]);
        dusknet_object* objects = NULL;
        size_t found = 0;
        void* python = PyEval_SaveThread();
        const dusknet_status status = dusknet_detect(detector, &frame, 1, &objects, &found);
        PyEval_RestoreThread(python);
        result = status == DUSKNET_OK ? PyBytes_FromStringAndSize((const char*)objects, found * sizeof(*objects))
                                      : PyLong_FromLong(status);
        dusknet_free(objects);
    } else {
        result = PyLong_FromLong(0);
    }
    PyBuffer_Release(&depth);
    PyBuffer_Release(&colour);
    return result;
}

PyObject* make_shortcut(void) {
    static PyMethodDef method = {"detect", detect, METH_FASTCALL, NULL};
    return PyCFunction_NewEx(&method, NULL, NULL);
}
