// The least that an extension can do for each case: read the arguments without checking them,
// release and retake the GIL, and make the result.
#include <Python.h>
#include <structmember.h>

#define FUNCTION(name) \
  static PyObject* name(PyObject* self, PyObject* const* args, Py_ssize_t count)

static void cross(void) { PyEval_RestoreThread(PyEval_SaveThread()); }

static PyObject* cross_with(long value) {
  cross();
  return PyLong_FromLong(value);
}

FUNCTION(empty) {
  cross();
  Py_RETURN_NONE;
}

FUNCTION(add) { return cross_with(PyLong_AsLong(args[0]) + PyLong_AsLong(args[1])); }

FUNCTION(length) {
  Py_ssize_t size;
  return PyUnicode_AsUTF8AndSize(args[0], &size) ? cross_with(size) : NULL;
}

FUNCTION(same) {
  cross();
  return Py_NewRef(args[0]);
}

FUNCTION(ignore) { return cross_with(count); }

FUNCTION(three) {
  float sum = 0;
  for (int i = 0; i < 3; ++i) {
    Py_buffer view;
    if (PyObject_GetBuffer(args[i], &view, PyBUF_RECORDS_RO) != 0) return NULL;
    sum += *(float*)view.buf;
    PyBuffer_Release(&view);
  }
  return cross_with((long)sum);
}

FUNCTION(apply) {
  cross();
  PyObject* result = PyObject_CallOneArg(args[0], args[1]);
  cross();
  return result;
}

FUNCTION(fail) {
  cross();
  PyErr_SetString(PyExc_ValueError, "no good");
  return NULL;
}

FUNCTION(total) {
  long sum = 0;
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(args[0]); ++i) {
    sum += PyLong_AsLong(PyList_GET_ITEM(args[0], i));
  }
  return cross_with(sum);
}

FUNCTION(total_values) {
  long sum = 0;
  PyObject *key, *value;
  for (Py_ssize_t at = 0; PyDict_Next(args[0], &at, &key, &value);) sum += PyLong_AsLong(value);
  return cross_with(sum);
}

typedef struct {
  PyObject base;
  long x, y;
} Point;

static PyObject* point_new(PyObject* type, PyObject* const* args, size_t count, PyObject* names) {
  Point* point = PyObject_New(Point, (PyTypeObject*)type);
  if (point == NULL) return NULL;
  point->x = PyLong_AsLong(args[0]);
  point->y = PyLong_AsLong(args[1]);
  cross();
  return &point->base;
}

FUNCTION(sum) { return cross_with(((Point*)self)->x + ((Point*)self)->y); }

#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL}

static PyTypeObject point_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "floor.Point",
    .tp_basicsize = sizeof(Point),
    .tp_vectorcall = point_new,
    .tp_methods = (PyMethodDef[]){ENTRY(sum), {0}},
    .tp_members = (PyMemberDef[]){{"x", T_LONG, offsetof(Point, x), READONLY},
                                  {"y", T_LONG, offsetof(Point, y), READONLY},
                                  {0}},
};

static PyMethodDef functions[] = {
    ENTRY(empty), ENTRY(add),  ENTRY(length), ENTRY(same),         ENTRY(ignore), ENTRY(three),
    ENTRY(apply), ENTRY(fail), ENTRY(total),  ENTRY(total_values), {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "floor", NULL, -1, functions};

PyMODINIT_FUNC PyInit_floor(void) {
  PyObject* module = PyModule_Create(&definition);
  if (module != NULL && PyModule_AddType(module, &point_type) != 0) Py_CLEAR(module);
  return module;
}
