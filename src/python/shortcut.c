/* Detection on the usual arrays, as a built-in function. A frame's work leaves the caches cold, and then the
 * way through ctypes costs as much as 100 microseconds. Arrays of any other kind are left to that way. */
#include <stdlib.h>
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
PyObject* PyErr_NoMemory(void);
void Py_DecRef(PyObject* object);
void* PyEval_SaveThread(void);
void PyEval_RestoreThread(void* state);
void* PyLong_AsVoidPtr(PyObject* number);
PyObject* PyLong_FromLong(long number);
int PyObject_IsTrue(PyObject* object);
char* PyBytes_AsString(PyObject* bytes);
PyObject* PyBytes_FromStringAndSize(const char* bytes, ssize_t size);
ssize_t PyTuple_Size(PyObject* tuple);
PyObject* PyTuple_GetItem(PyObject* tuple, ssize_t index);
PyObject* PyList_New(ssize_t size);
int PyList_SetItem(PyObject* list, ssize_t index, PyObject* item);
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

/* `parts` is what usual_parts() gives. It takes two views, for the caller to release. */
static int describe_frame(PyObject* parts, Py_buffer* views, dusknet_frame* frame) {
    const ssize_t count = PyTuple_Size(parts);
    if (count == 0) return 0;
    const size_t tail = offsetof(dusknet_frame, camera);
    memcpy((char*)frame + tail, PyBytes_AsString(PyTuple_GetItem(parts, 1)), sizeof(*frame) - tail);
    return describe(PyTuple_GetItem(parts, 2), PyObject_IsTrue(PyTuple_GetItem(parts, 0)), views, &frame->colour) &&
           (count == 3 || describe(PyTuple_GetItem(parts, 3), 0, views + 1, &frame->depth));
}

static PyObject* bytes_by_frame(const dusknet_object* objects, size_t count, ssize_t frame_count) {
    PyObject* list = PyList_New(frame_count);
    size_t end = 0;
    for (ssize_t frame = 0; list != NULL && frame < frame_count; ++frame) {
        const size_t start = end;
        while (end < count && objects[end].frame == frame) ++end;
        PyObject* bytes = PyBytes_FromStringAndSize((const char*)(objects + start), (end - start) * sizeof(*objects));
        if (bytes == NULL) {
            Py_DecRef(list);
            return NULL;
        }
        PyList_SetItem(list, frame, bytes);
    }
    return list;
}

static PyObject* run(dusknet_detector* detector, const dusknet_frame* frames, ssize_t frame_count) {
    dusknet_object* objects = NULL;
    size_t count = 0;
    void* python = PyEval_SaveThread();
    const dusknet_status status = dusknet_detect(detector, frames, frame_count, &objects, &count);
    PyEval_RestoreThread(python);
    PyObject* result = status == DUSKNET_OK ? bytes_by_frame(objects, count, frame_count) : PyLong_FromLong(status);
    dusknet_free(objects);
    return result;
}

/* The detector's address and each frame's parts give a list of each frame's objects as bytes, or a failure's status,
 * or 0 for arrays of another kind. */
static PyObject* detect(PyObject* self, PyObject* const* arguments, ssize_t count) {
    (void)self;
    const ssize_t frame_count = count - 1;
    dusknet_frame* frames = calloc(count, sizeof(dusknet_frame) + 2 * sizeof(Py_buffer));
    if (frames == NULL) return PyErr_NoMemory();
    Py_buffer* views = (Py_buffer*)(frames + frame_count);
    ssize_t usual = 0;
    while (usual < frame_count && describe_frame(arguments[1 + usual], views + 2 * usual, frames + usual)) ++usual;
    PyObject* result =
        usual == frame_count ? run(PyLong_AsVoidPtr(arguments[0]), frames, frame_count) : PyLong_FromLong(0);
    for (ssize_t i = 0; i < 2 * frame_count; ++i) PyBuffer_Release(views + i);
    free(frames);
    return result;
}

PyObject* make_shortcut(void) {
    static PyMethodDef method = {"detect", detect, METH_FASTCALL, NULL};
    return PyCFunction_NewEx(&method, NULL, NULL);
}
