/* Enters Python at awkward moments: from a destructor, with an error raised, and after the end. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <tvm/ffi/c_api.h>

int TVMFFIEnvCheckSignals(void);

#define FUNCTION(name) \
  int __tvm_ffi_##name(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result)
#define UNUSED (void)self, (void)args, (void)count, (void)result

static TVMFFIObjectHandle kept;

static int call_and_release(TVMFFIObjectHandle function) {
  TVMFFIAny result = {0};
  TVMFFIObjectHandle error = NULL;
  int status = TVMFFIFunctionCall(function, NULL, 0, &result);
  if (status != 0) TVMFFIErrorMoveFromRaised(&error);
  TVMFFIObjectDecRef(error);
  TVMFFIObjectDecRef(function);
  return status;
}

static void on_free(void* function) { call_and_release(function); }

static void on_exit_of_process(void) {
  printf("%d %d\n", TVMFFIEnvCheckSignals(), call_and_release(kept));
}

FUNCTION(keep) {
  UNUSED;
  return TVMFFIObjectIncRef(kept = args[0].v_obj);
}

/* Returns an object that calls the argument when it is destroyed. */
FUNCTION(guard) {
  UNUSED;
  TVMFFIObjectIncRef(args[0].v_obj);
  result->type_index = kTVMFFIFunction;
  return TVMFFIFunctionCreate(args[0].v_obj, __tvm_ffi_keep, on_free, (void**)&result->v_obj);
}

FUNCTION(fail_and_release_kept) {
  UNUSED;
  TVMFFIErrorSetRaisedFromCStr("KeyError", "the first error");
  TVMFFIObjectDecRef(kept);
  return -1;
}

FUNCTION(call_kept_at_exit) {
  UNUSED;
  return atexit(on_exit_of_process);
}

/* Is interrupted, cleans up through the argument, and reports an error of its own. */
FUNCTION(interrupted) {
  UNUSED;
  raise(SIGINT);
  if (TVMFFIEnvCheckSignals() == 0) return 0;
  TVMFFIFunctionCall(args[0].v_obj, NULL, 0, result);
  TVMFFIErrorSetRaisedFromCStr("RuntimeError", "cancelled");
  return -1;
}

/* Returns the number of lines in a backtrace that is taken this many calls further down. */
FUNCTION(lines_at_depth) {
  TVMFFIAny deeper = args[0];
  if (deeper.v_int64-- > 0) return -abs(__tvm_ffi_lines_at_depth(self, &deeper, count, result));
  const TVMFFIByteArray* text = TVMFFIBacktrace(NULL, 0, NULL, 0);
  result->type_index = kTVMFFIInt;
  for (size_t i = 0; i < text->size; ++i) result->v_int64 += text->data[i] == '\n';
  return 0;
}

/* Returns an error whose cause and context are the arguments. */
FUNCTION(error_with) {
  UNUSED;
  TVMFFIByteArray kind = {"ValueError", 10}, empty = {"", 0};
  result->type_index = kTVMFFIError;
  return TVMFFIErrorCreateWithCauseAndExtraContext(&kind, &empty, &empty, args[0].v_obj,
                                                   args[1].v_obj, (void**)&result->v_obj);
}
